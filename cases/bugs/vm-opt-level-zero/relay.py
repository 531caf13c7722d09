import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(3,))
    return tvm.IRModule.from_expr(relay.Function([x], x + x))


def run(program, inputs, target, device):
    with tvm.transform.PassContext(opt_level=0):
        return relay.create_executor("vm", program, device, target).evaluate()(*inputs)
