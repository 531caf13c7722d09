from tvm import relay


def build():
    x = relay.var("x", shape=(3, 5), dtype="float32")
    return relay.Function([x], relay.Tuple([relay.mean(x, axis=1), relay.variance(x, axis=1)]))
