import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (4,), "uint8")
    y = casekit.relax_var("y", (4,), "uint8")
    return casekit.relax_module([x, y], lambda builder: relax.op.add(x, y))
