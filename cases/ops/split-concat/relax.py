import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 5), "float32")

    def body(builder):
        parts = builder.emit(relax.op.split(x, [2], axis=1))
        return relax.op.concat([parts[1], parts[0]], axis=1)

    return casekit.relax_module([x], body)
