from tvm import relay


def build():
    x = relay.var("x", shape=(2, 4), dtype="float32")
    indices = relay.var("indices", shape=(2, 2), dtype="int64")
    updates = relay.var("updates", shape=(2, 2), dtype="float32")
    scatter = relay.scatter_elements if hasattr(relay, "scatter_elements") else relay.scatter
    return relay.Function([x, indices, updates], scatter(x, indices, updates, axis=1))
