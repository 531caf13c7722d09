from tvm import relay


def build():
    hidden = relay.var("hidden", shape=(37, 53), dtype="float32")
    out = relay.cast(hidden, "flaot16")  # the mistake
    return relay.Function([hidden], out)
