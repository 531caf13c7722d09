import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 5), "float32")
    w = casekit.relax_var("w", (3, 5), "float32")
    b = casekit.relax_var("b", (3,), "float32")
    return casekit.relax_module([x, w, b], lambda builder: relax.op.linear(x, w, b))
