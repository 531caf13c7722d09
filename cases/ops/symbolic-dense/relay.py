from tvm import relay


def build():
    x = relay.var("x", shape=(relay.Any(), 4), dtype="float32")
    w = relay.var("w", shape=(2, 4), dtype="float32")
    return relay.Function([x, w], relay.nn.dense(x, w))
