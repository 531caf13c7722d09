from tvm import relay


def build():
    tokens = relay.var("tokens", shape=(37, 53), dtype="float32")
    ln_scale = relay.var("ln_scale", shape=(59,), dtype="float32")
    ln_shift = relay.var("ln_shift", shape=(53,), dtype="float32")
    out = relay.nn.layer_norm(tokens, ln_scale, ln_shift, axis=-1)  # the mistake
    return relay.Function([tokens, ln_scale, ln_shift], out)
