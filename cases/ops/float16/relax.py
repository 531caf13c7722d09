import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 4), "float16")
    y = casekit.relax_var("y", (3, 4), "float16")
    return casekit.relax_module([x, y], lambda builder: relax.op.add(relax.op.multiply(x, y), x))
