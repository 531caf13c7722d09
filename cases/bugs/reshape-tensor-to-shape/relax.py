import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (6,))
    sizes = casekit.relax_var("sizes", (2,), "int64")

    def body(builder):
        return relax.op.reshape(x, builder.emit(relax.op.tensor_to_shape(sizes)))

    return casekit.relax_module([x, sizes], body)
