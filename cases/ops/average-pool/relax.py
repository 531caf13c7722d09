import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 4, 4), "float32")
    return casekit.relax_module(
        [x], lambda builder: relax.op.nn.avg_pool2d(x, pool_size=(3, 3), padding=(1, 1))
    )
