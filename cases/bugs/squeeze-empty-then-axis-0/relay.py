from tvm import relay


def build():
    x = relay.var("x", shape=(1, 1, 1, 1, 1, 2, 1, 3, 4, 5))
    same = relay.squeeze(x, axis=[])
    return relay.Function([x], relay.squeeze(same, axis=[0]))
