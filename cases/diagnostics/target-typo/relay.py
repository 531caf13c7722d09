import tvm
from tvm import relay


def build():
    image = relay.var("image", shape=(37, 53), dtype="float32")
    out = relay.nn.relu(image)
    return relay.Function([image], out)


def run(program, inputs, target, device):
    module = tvm.IRModule.from_expr(program)
    executor = relay.create_executor("graph", module, device, "lvm")  # the mistake
    function = executor.evaluate()
    return function(inputs[0])
