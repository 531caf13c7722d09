import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", ("n", 4), "float32")
    w = casekit.relax_var("w", (2, 4), "float32")
    return casekit.relax_module([x, w], lambda builder: relax.op.linear(x, w))
