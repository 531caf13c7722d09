import casekit
from tvm import relax


def build():
    value, x, y = (casekit.relax_var(name, (4,), "float32") for name in ("value", "x", "y"))
    builder = relax.BlockBuilder()
    with builder.function("square", [value]):
        square = builder.emit_func_output(relax.op.multiply(value, value))
    with builder.function("main", [x, y]):
        builder.emit_func_output(relax.op.subtract(square(x), square(y)))
    return builder.get()
