import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (4,), "int64")
    y = casekit.relax_var("y", (4,), "int64")
    return casekit.relax_module([x, y], lambda builder: relax.op.floor_divide(x, y))
