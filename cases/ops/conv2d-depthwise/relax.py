import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 3, 4, 4), "float32")
    w = casekit.relax_var("w", (3, 1, 3, 3), "float32")
    return casekit.relax_module([x, w], lambda builder: relax.op.nn.conv2d(x, w, groups=3))
