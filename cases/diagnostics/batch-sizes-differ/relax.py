import casekit
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", ("n", 53), "float32")
    offset = casekit.relax_var("offset", ("n", 53), "float32")

    def body(builder):
        return builder.emit(relax.op.add(hidden, offset))

    return casekit.relax_module([hidden, offset], body)
