from tvm import relay


def build():
    x = relay.var("x", shape=(2, 4, 3), dtype="float32")
    return relay.Function([x], relay.nn.softmax(x, axis=1))
