from tvm import relay


def build():
    x = relay.var("x", shape=(3, 4), dtype="float16")
    y = relay.var("y", shape=(3, 4), dtype="float16")
    return relay.Function([x, y], x * y + x)
