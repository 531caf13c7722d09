from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3, 4), dtype="float32")
    return relay.Function([x], relay.reshape(relay.transpose(x, [2, 0, 1]), (-1, 3)))
