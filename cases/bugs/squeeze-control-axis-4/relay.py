from tvm import relay


def build():
    x = relay.var("x", shape=(1, 1, 1, 1, 1, 2, 1, 3, 4, 5))
    return relay.Function([x], relay.squeeze(x, axis=[4]))
