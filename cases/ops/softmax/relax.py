import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 4, 3), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.nn.softmax(x, axis=1))
