from tvm import relay


def build():
    x = relay.var("x", shape=(3, 4), dtype="float32")
    y = relay.var("y", shape=(3, 4), dtype="float32")
    mask = relay.greater(x, y)
    return relay.Function([x, y], relay.Tuple([relay.where(mask, x, y), mask]))
