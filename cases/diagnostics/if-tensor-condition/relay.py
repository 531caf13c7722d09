from tvm import relay


def build():
    keep_mask = relay.var("keep_mask", shape=(37,), dtype="bool")
    scores = relay.var("scores", shape=(37,), dtype="float32")
    out = relay.If(keep_mask, scores, relay.negative(scores))  # the mistake
    return relay.Function([keep_mask, scores], out)
