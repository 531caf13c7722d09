from tvm import relay


def build():
    table = relay.var("table", shape=(37, 53), dtype="float32")
    token_ids = relay.var("token_ids", shape=(11,), dtype="float32")
    out = relay.take(table, token_ids, axis=0)  # the mistake
    return relay.Function([table, token_ids], out)
