import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 1, 1, 1, 5, 2, 1, 3, 4, 5))
    bias = casekit.relax_var("bias", (5,))
    same = relax.op.squeeze(x, axis=[])
    return casekit.relax_module(
        [x, bias], lambda builder: relax.op.add(same, relax.op.reshape(bias, (5, 1, 1, 1, 1, 1)))
    )
