from tvm import relay


def build():
    features = relay.var("features", shape=(1, 37, 5, 5), dtype="float32")
    stats = relay.var("stats", shape=(37,), dtype="float32")
    normed = relay.nn.batch_norm(features, stats, stats, stats, stats)
    out = relay.nn.relu(normed)  # the mistake
    return relay.Function([features, stats], out)
