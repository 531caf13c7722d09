from tvm import relay


def build():
    x = relay.var("x", shape=(2, 8), dtype="int8")
    w = relay.var("w", shape=(4, 8), dtype="int8")
    return relay.Function([x, w], relay.nn.dense(x, w, out_dtype="int32"))
