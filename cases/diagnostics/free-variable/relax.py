import casekit
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53), "float32")

    def body(builder):
        forgotten_w = casekit.relax_var("forgotten_w", (37, 53))  # the mistake
        return builder.emit(relax.op.multiply(hidden, forgotten_w))

    return casekit.relax_module([hidden], body)
