from tvm import relay


def build():
    x = relay.var("x", shape=(1, 3, 4, 5), dtype="float32")
    return relay.Function([x], relay.nn.adaptive_avg_pool2d(x, output_size=(1, 1)))
