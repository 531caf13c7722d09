import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (5,), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.astype(x, "int32"))
