from tvm import relay


def build():
    packed = relay.var("packed", shape=(37, 51), dtype="float32")
    parts = relay.split(packed, 3, axis=1).astuple()
    out = relay.TupleGetItem(parts, 7)  # the mistake
    return relay.Function([packed], out)
