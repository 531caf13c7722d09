from tvm import relay


def build():
    x = relay.var("x", shape=(3, 4), dtype="float64")
    y = relay.var("y", shape=(3, 4), dtype="float64")
    return relay.Function([x, y], relay.sqrt(x) / y)
