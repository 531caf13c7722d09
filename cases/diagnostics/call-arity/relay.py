from tvm import relay


def build():
    hidden = relay.var("hidden", shape=(37, 53), dtype="float32")
    first = relay.var("first", shape=(37, 53))
    second = relay.var("second", shape=(37, 53))
    blend = relay.Function([first, second], first + second)
    out = blend(hidden)  # the mistake
    return relay.Function([hidden], out)
