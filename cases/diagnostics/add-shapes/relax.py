import casekit
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53), "float32")
    offset = casekit.relax_var("offset", (37, 59), "float32")

    def body(builder):
        return builder.emit(relax.op.add(hidden, offset))  # the mistake

    return casekit.relax_module([hidden, offset], body)
