import casekit
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.astype(hidden, "flaot16"))  # the mistake

    return casekit.relax_module([hidden], body)
