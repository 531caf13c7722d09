from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2), dtype="int32")
    wide = relay.broadcast_to(x, relay.const([1, 2], "int64"))
    return relay.Function([x], relay.argmax(wide + x, axis=1))
