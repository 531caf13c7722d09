from tvm import relay


def build():
    scores = relay.var("scores", shape=(37, 53), dtype="float32")
    out = relay.sum(scores, axis=7)  # the mistake
    return relay.Function([scores], out)
