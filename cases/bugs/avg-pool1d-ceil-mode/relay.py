from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 6))
    return relay.Function([x], relay.nn.avg_pool1d(x, pool_size=(1,), strides=(2,), ceil_mode=True))
