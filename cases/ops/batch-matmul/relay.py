from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3, 4), dtype="float32")
    y = relay.var("y", shape=(2, 5, 4), dtype="float32")
    return relay.Function([x, y], relay.nn.batch_matmul(x, y))
