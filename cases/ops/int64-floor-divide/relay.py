from tvm import relay


def build():
    x = relay.var("x", shape=(4,), dtype="int64")
    y = relay.var("y", shape=(4,), dtype="int64")
    return relay.Function([x, y], relay.floor_divide(x, y))
