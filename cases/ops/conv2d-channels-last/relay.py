from tvm import relay


def build():
    x = relay.var("x", shape=(1, 4, 5, 2), dtype="float32")
    w = relay.var("w", shape=(2, 2, 2, 3), dtype="float32")
    return relay.Function(
        [x, w],
        relay.nn.conv2d(x, w, channels=3, kernel_size=(2, 2), data_layout="NHWC", kernel_layout="HWIO"),
    )
