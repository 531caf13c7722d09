from tvm import relay


def build():
    x = relay.var("x", shape=(4,), dtype="float32")
    low = relay.var("low", shape=(), dtype="float32")
    high = relay.var("high", shape=(), dtype="float32")
    y = relay.If(relay.less(low, high), x * x, x + x)
    return relay.Function([x, low, high], relay.If(relay.less(high, low), relay.negative(y), y + x))
