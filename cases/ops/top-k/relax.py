import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 5), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.topk(x, k=2, axis=1, dtype="int32"))
