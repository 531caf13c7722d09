from tvm import relay


def build():
    tokens = relay.var("tokens", shape=(37, 53), dtype="float32")
    out = relay.reshape(tokens, (-1, 41))  # the mistake
    return relay.Function([tokens], out)
