import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 4), "float32")
    indices = casekit.relax_var("indices", (2, 2), "int64")
    updates = casekit.relax_var("updates", (2, 2), "float32")
    return casekit.relax_module(
        [x, indices, updates], lambda builder: relax.op.scatter_elements(x, indices, updates, axis=1)
    )
