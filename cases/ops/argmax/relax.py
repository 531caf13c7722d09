import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 5), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.argmax(x, axis=1))
