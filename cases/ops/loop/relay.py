import tvm
from tvm import relay


def parameters():
    return relay.var("x", shape=(4,), dtype="float32"), relay.var("count", shape=(), dtype="int32")


def build():
    double = relay.GlobalVar("double")
    x, count = parameters()
    body = relay.If(relay.greater(count, relay.const(0)), double(x + x, count - relay.const(1)), x)
    module = tvm.IRModule()
    module[double] = relay.Function([x, count], body, relay.TensorType((4,), "float32"))
    x, count = parameters()
    module["main"] = relay.Function([x, count], double(x, count))
    return module
