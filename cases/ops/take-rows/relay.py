from tvm import relay


def build():
    table = relay.var("table", shape=(5, 3), dtype="float32")
    ids = relay.var("ids", shape=(2, 2), dtype="int64")
    return relay.Function([table, ids], relay.take(table, ids, axis=0))
