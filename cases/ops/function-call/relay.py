import tvm
from tvm import relay


def build():
    value, x, y = (relay.var(name, shape=(4,), dtype="float32") for name in ("value", "x", "y"))
    square = relay.GlobalVar("square")
    module = tvm.IRModule()
    module[square] = relay.Function([value], value * value, relay.TensorType((4,), "float32"))
    module["main"] = relay.Function([x, y], square(x) - square(y))
    return module
