import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 4), "float64")
    y = casekit.relax_var("y", (3, 4), "float64")
    return casekit.relax_module([x, y], lambda builder: relax.op.divide(relax.op.sqrt(x), y))
