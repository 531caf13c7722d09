import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 8), "int8")
    w = casekit.relax_var("w", (4, 8), "int8")
    return casekit.relax_module([x, w], lambda builder: relax.op.linear(x, w, out_dtype="int32"))
