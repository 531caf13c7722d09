import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 3, 4), "float32")
    y = casekit.relax_var("y", (2, 5, 4), "float32")
    return casekit.relax_module(
        [x, y], lambda builder: relax.op.matmul(x, relax.op.permute_dims(y, [0, 2, 1]))
    )
