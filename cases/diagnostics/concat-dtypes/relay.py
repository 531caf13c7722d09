from tvm import relay


def build():
    cached = relay.var("cached", shape=(37, 53), dtype="float32")
    fresh = relay.var("fresh", shape=(1, 53), dtype="float16")
    out = relay.concatenate([cached, fresh], axis=0)  # the mistake
    return relay.Function([cached, fresh], out)
