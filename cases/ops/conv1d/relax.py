import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 9), "float32")
    w = casekit.relax_var("w", (3, 2, 3), "float32")
    return casekit.relax_module([x, w], lambda builder: relax.op.nn.conv1d(x, w, dilation=2))
