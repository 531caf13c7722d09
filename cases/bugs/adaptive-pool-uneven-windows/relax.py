import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 1, 3, 4))
    return casekit.relax_module([x], lambda builder: relax.op.nn.adaptive_avg_pool2d(x, (2, 2)))
