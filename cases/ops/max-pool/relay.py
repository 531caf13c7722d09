from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 5, 5), dtype="float32")
    return relay.Function([x], relay.nn.max_pool2d(x, pool_size=(2, 2), strides=(2, 2), ceil_mode=True))
