import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 3, 8), "float32")
    scale = casekit.relax_var("scale", (8,), "float32")
    bias = casekit.relax_var("bias", (8,), "float32")
    return casekit.relax_module(
        [x, scale, bias], lambda builder: relax.op.nn.layer_norm(x, scale, bias, axes=[-1])
    )
