from tvm import relay


def build():
    x = relay.var("x", shape=(3, relay.Any()), dtype="float32")
    return relay.Function([x], relay.sum(x, axis=1))
