import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 1, 4), "float32")
    y = casekit.relax_var("y", (3, 1), "float32")
    return casekit.relax_module(
        [x, y], lambda builder: relax.op.divide(relax.op.multiply(relax.op.add(x, y), x), y)
    )
