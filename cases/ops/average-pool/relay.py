from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 4, 4), dtype="float32")
    return relay.Function([x], relay.nn.avg_pool2d(x, pool_size=(3, 3), padding=(1, 1)))
