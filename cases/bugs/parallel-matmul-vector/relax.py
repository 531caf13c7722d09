import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3,))
    a = casekit.relax_var("a", (3, 4))
    b = casekit.relax_var("b", (3, 4))

    def body(builder):
        return relax.op.subtract(relax.op.matmul(x, a), relax.op.matmul(x, b))

    return relax.transform.CombineParallelMatmul()(casekit.relax_module([x, a, b], body))
