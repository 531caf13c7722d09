from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 5, 5), dtype="float32")
    w = relay.var("w", shape=(3, 2, 3, 3), dtype="float32")
    b = relay.var("b", shape=(3, 1, 1), dtype="float32")
    y = relay.nn.conv2d(x, w, strides=(2, 2), padding=(1, 1), channels=3, kernel_size=(3, 3))
    return relay.Function([x, w, b], relay.nn.relu(y + b))
