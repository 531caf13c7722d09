import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 3, 4), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.sum(x, axis=[0, 2], keepdims=True))
