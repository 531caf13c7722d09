from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3, 2, 2), dtype="float32")
    scale = relay.var("scale", shape=(3,), dtype="float32")
    bias = relay.var("bias", shape=(3,), dtype="float32")
    mean = relay.var("mean", shape=(3,), dtype="float32")
    variance = relay.var("variance", shape=(3,), dtype="float32")
    return relay.Function(
        [x, scale, bias, mean, variance], relay.nn.batch_norm(x, scale, bias, mean, variance)[0]
    )
