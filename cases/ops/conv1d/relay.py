from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 9), dtype="float32")
    w = relay.var("w", shape=(3, 2, 3), dtype="float32")
    return relay.Function([x, w], relay.nn.conv1d(x, w, dilation=2, channels=3, kernel_size=3))
