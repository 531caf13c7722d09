import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 1, 1, 1, 1, 2, 1, 3, 4, 5))
    same = relax.op.squeeze(x, axis=[])
    return casekit.relax_module([x], lambda builder: relax.op.squeeze(same, axis=[4]))
