from tvm import relay


def build():
    x = relay.var("x", shape=(5,), dtype="float32")
    return relay.Function([x], relay.cast(x, "int32"))
