import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 3, 3), "float32")
    w = casekit.relax_var("w", (2, 3, 2, 2), "float32")
    return casekit.relax_module([x, w], lambda builder: relax.op.nn.conv2d_transpose(x, w, strides=(2, 2)))
