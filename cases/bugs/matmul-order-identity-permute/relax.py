import casekit
from tvm import relax


def build():
    a = casekit.relax_var("a", (1, 3))
    b = casekit.relax_var("b", (3, 3))
    c = casekit.relax_var("c", (3, 3))

    def body(builder):
        return relax.op.matmul(a, relax.op.permute_dims(relax.op.matmul(b, c), [0, 1]))

    return relax.transform.AdjustMatmulOrder()(casekit.relax_module([a, b, c], body))
