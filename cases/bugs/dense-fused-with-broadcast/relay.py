from tvm import relay


def build():
    x = relay.var("x", shape=(1, 3))
    w = relay.var("w", shape=(3, 3))
    gate = relay.var("gate", shape=(1, 3))
    shared = relay.abs(gate)
    return relay.Function([x, w, gate], relay.expand_dims(shared, 1) + shared * relay.nn.dense(x, w))
