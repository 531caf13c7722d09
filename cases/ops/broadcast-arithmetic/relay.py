from tvm import relay


def build():
    x = relay.var("x", shape=(2, 1, 4), dtype="float32")
    y = relay.var("y", shape=(3, 1), dtype="float32")
    return relay.Function([x, y], (x + y) * x / y)
