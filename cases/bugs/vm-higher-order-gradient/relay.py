import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(3,))
    module = relay.transform.InferType()(tvm.IRModule.from_expr(relay.Function([x], x * x)))
    return tvm.IRModule.from_expr(relay.transform.gradient(module["main"], mode="higher_order"))


def run(program, inputs, target, device):
    square, (slope,) = relay.create_executor("vm", program, device, target).evaluate()(*inputs)
    return square, slope
