from tvm import relay


def build():
    hidden = relay.var("hidden", shape=(37, 53), dtype="float32")
    forgotten_w = relay.var("forgotten_w", shape=(37, 53), dtype="float32")  # the mistake
    out = relay.multiply(hidden, forgotten_w)
    return relay.Function([hidden], out)
