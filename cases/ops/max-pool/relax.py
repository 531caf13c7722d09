import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 5, 5), "float32")
    return casekit.relax_module(
        [x], lambda builder: relax.op.nn.max_pool2d(x, pool_size=(2, 2), strides=(2, 2), ceil_mode=True)
    )
