from tvm import relay


def build():
    features = relay.var("features", shape=(1, 37, 53, 11), dtype="float32")
    conv_b = relay.var("conv_b", shape=(11,), dtype="float32")
    out = relay.nn.bias_add(features, conv_b)  # the mistake
    return relay.Function([features, conv_b], out)
