from tvm import relay


def build():
    x = relay.var("x", shape=(5, 6), dtype="float32")
    return relay.Function([x], relay.strided_slice(x, begin=[0, 4], end=[5, 1], strides=[2, -1]))
