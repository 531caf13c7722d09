from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3, 8), dtype="float32")
    scale = relay.var("scale", shape=(8,), dtype="float32")
    bias = relay.var("bias", shape=(8,), dtype="float32")
    return relay.Function([x, scale, bias], relay.nn.layer_norm(x, scale, bias, axis=-1))
