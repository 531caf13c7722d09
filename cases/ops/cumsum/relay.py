from tvm import relay


def build():
    x = relay.var("x", shape=(3, 5), dtype="float32")
    return relay.Function([x], relay.cumsum(x, axis=1))
