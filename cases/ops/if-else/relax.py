import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (4,), "float32")
    low = casekit.relax_var("low", (), "float32")
    high = casekit.relax_var("high", (), "float32")

    def body(builder):
        y = builder.emit(relax.If(relax.op.less(low, high), relax.op.multiply(x, x), relax.op.add(x, x)))
        return relax.If(relax.op.less(high, low), relax.op.negative(y), relax.op.add(y, x))

    return casekit.relax_module([x, low, high], body)
