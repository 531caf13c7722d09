from tvm import relay


def build():
    x = relay.var("x", shape=(4,), dtype="uint8")
    y = relay.var("y", shape=(4,), dtype="uint8")
    return relay.Function([x, y], x + y)
