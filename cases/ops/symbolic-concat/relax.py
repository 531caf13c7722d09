import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", ("n", 3), "float32")
    y = casekit.relax_var("y", ("m", 3), "float32")
    return casekit.relax_module([x, y], lambda builder: relax.op.concat([x, y], axis=0))
