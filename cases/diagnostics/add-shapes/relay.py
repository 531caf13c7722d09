from tvm import relay


def build():
    hidden = relay.var("hidden", shape=(37, 53), dtype="float32")
    offset = relay.var("offset", shape=(37, 59), dtype="float32")
    out = relay.add(hidden, offset)  # the mistake
    return relay.Function([hidden, offset], out)
