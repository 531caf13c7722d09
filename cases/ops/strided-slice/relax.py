import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (5, 6), "float32")
    return casekit.relax_module(
        [x], lambda builder: relax.op.strided_slice(x, axes=[0, 1], begin=[0, 4], end=[5, 1], strides=[2, -1])
    )
