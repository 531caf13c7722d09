import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3, 4), "float32")
    y = casekit.relax_var("y", (3, 4), "float32")

    def body(builder):
        mask = builder.emit(relax.op.greater(x, y))
        return relax.Tuple([relax.op.where(mask, x, y), mask])

    return casekit.relax_module([x, y], body)
