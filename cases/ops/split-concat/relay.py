from tvm import relay


def build():
    x = relay.var("x", shape=(2, 5), dtype="float32")
    parts = relay.split(x, [2], axis=1)
    return relay.Function([x], relay.concatenate([parts[1], parts[0]], axis=1))
