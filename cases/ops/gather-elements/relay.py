from tvm import relay


def build():
    x = relay.var("x", shape=(2, 4), dtype="float32")
    indices = relay.var("indices", shape=(2, 3), dtype="int64")
    return relay.Function([x, indices], relay.gather(x, 1, indices))
