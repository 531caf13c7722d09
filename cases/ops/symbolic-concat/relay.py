from tvm import relay


def build():
    x = relay.var("x", shape=(relay.Any(), 3), dtype="float32")
    y = relay.var("y", shape=(relay.Any(), 3), dtype="float32")
    return relay.Function([x, y], relay.concatenate([x, y], axis=0))
