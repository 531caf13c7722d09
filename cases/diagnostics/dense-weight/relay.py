from tvm import relay


def build():
    features = relay.var("features", shape=(37, 53), dtype="float32")
    fc_w = relay.var("fc_w", shape=(41, 59), dtype="float32")
    out = relay.nn.dense(features, fc_w)  # the mistake
    return relay.Function([features, fc_w], out)
