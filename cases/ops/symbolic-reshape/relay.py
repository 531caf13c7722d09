from tvm import relay


def build():
    x = relay.var("x", shape=(relay.Any(), 4), dtype="float32")
    return relay.Function([x], relay.reshape(x, (-1, 2)))
