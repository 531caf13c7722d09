from tvm import relay


def build():
    x = relay.var("x", shape=(1, 3, 4, 4), dtype="float32")
    w = relay.var("w", shape=(3, 1, 3, 3), dtype="float32")
    return relay.Function([x, w], relay.nn.conv2d(x, w, groups=3, channels=3, kernel_size=(3, 3)))
