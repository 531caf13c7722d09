import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 4), "float32")
    indices = casekit.relax_var("indices", (2, 3), "int64")
    return casekit.relax_module([x, indices], lambda builder: relax.op.gather_elements(x, indices, axis=1))
