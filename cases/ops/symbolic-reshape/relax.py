import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", ("n", 4), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.reshape(x, (casekit.dim("n") * 2, 2)))
