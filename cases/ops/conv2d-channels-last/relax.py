import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 4, 5, 2), "float32")
    w = casekit.relax_var("w", (2, 2, 2, 3), "float32")
    return casekit.relax_module(
        [x, w], lambda builder: relax.op.nn.conv2d(x, w, data_layout="NHWC", kernel_layout="HWIO")
    )
