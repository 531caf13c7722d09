from tvm import relay


def build():
    row_bias = relay.var("row_bias", shape=(1, 53), dtype="float32")
    out = relay.broadcast_to(row_bias, (37, 41))  # the mistake
    return relay.Function([row_bias], out)
