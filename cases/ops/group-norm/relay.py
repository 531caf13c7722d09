from tvm import relay


def build():
    x = relay.var("x", shape=(1, 4, 2, 3), dtype="float32")
    scale = relay.var("scale", shape=(4,), dtype="float32")
    bias = relay.var("bias", shape=(4,), dtype="float32")
    return relay.Function([x, scale, bias], relay.nn.group_norm(x, scale, bias, num_groups=2))
