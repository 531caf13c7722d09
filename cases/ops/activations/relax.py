import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 4), "float32")
    return casekit.relax_module([x], lambda builder: relax.op.exp(relax.op.tanh(relax.op.sigmoid(x))))
