from tvm import relay


def build():
    x = relay.var("x", shape=(3, 5), dtype="float32")
    # Relay gives int32, and Relax int64.
    return relay.Function([x], relay.cast(relay.argmax(x, axis=1), "int64"))
