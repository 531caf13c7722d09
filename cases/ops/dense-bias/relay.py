from tvm import relay


def build():
    x = relay.var("x", shape=(2, 5), dtype="float32")
    w = relay.var("w", shape=(3, 5), dtype="float32")
    b = relay.var("b", shape=(3,), dtype="float32")
    return relay.Function([x, w, b], relay.nn.bias_add(relay.nn.dense(x, w), b))
