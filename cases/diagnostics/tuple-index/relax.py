import casekit
from tvm import relax


def build():
    packed = casekit.relax_var("packed", (37, 51), "float32")

    def body(builder):
        parts = builder.emit(relax.op.split(packed, 3, axis=1))
        return builder.emit(relax.TupleGetItem(parts, 7))  # the mistake

    return casekit.relax_module([packed], body)
