import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(3,))
    scope = relay.ScopeBuilder()
    cell = scope.let("cell", relay.RefCreate(x))
    scope.let("unused", relay.RefWrite(cell, x + x))
    scope.ret(relay.RefRead(cell))
    module = tvm.IRModule.from_expr(relay.Function([x], scope.get()))
    return relay.transform.DeadCodeElimination()(relay.transform.InferType()(module))


def run(program, inputs, target, device):
    return relay.create_executor("debug", program, device, target).evaluate()(*inputs)
