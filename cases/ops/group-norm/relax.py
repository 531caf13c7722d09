import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 4, 2, 3), "float32")
    scale = casekit.relax_var("scale", (4,), "float32")
    bias = casekit.relax_var("bias", (4,), "float32")
    return casekit.relax_module(
        [x, scale, bias],
        lambda builder: relax.op.nn.group_norm(x, scale, bias, num_groups=2, channel_axis=1, axes=[2, 3]),
    )
