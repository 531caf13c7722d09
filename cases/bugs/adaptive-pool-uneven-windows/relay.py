from tvm import relay


def build():
    x = relay.var("x", shape=(1, 1, 3, 4))
    return relay.Function([x], relay.nn.adaptive_avg_pool2d(x, (2, 2)))
