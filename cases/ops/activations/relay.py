from tvm import relay


def build():
    x = relay.var("x", shape=(3, 4), dtype="float32")
    return relay.Function([x], relay.exp(relay.tanh(relay.sigmoid(x))))
