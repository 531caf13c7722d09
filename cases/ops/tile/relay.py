from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3), dtype="float32")
    return relay.Function([x], relay.tile(x, (2, 3)))
