from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 3, 3), dtype="float32")
    w = relay.var("w", shape=(2, 3, 2, 2), dtype="float32")
    return relay.Function(
        [x, w], relay.nn.conv2d_transpose(x, w, strides=(2, 2), channels=3, kernel_size=(2, 2))
    )
