from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3, 4), dtype="float32")
    return relay.Function([x], relay.sum(x, axis=[0, 2], keepdims=True))
