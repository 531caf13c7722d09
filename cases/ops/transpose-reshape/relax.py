import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 3, 4), "float32")

    def body(builder):
        moved = builder.emit(relax.op.permute_dims(x, [2, 0, 1]))
        return relax.op.reshape(moved, (-1, 3))

    return casekit.relax_module([x], body)
