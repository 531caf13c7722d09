from tvm import relay


def build():
    x = relay.var("x", shape=(3, 1), dtype="float32")
    same = relay.broadcast_to(x, relay.const([3, 1], "int64"))
    return relay.Function([x], relay.Tuple([same, relay.argmax(same, axis=0)]))
