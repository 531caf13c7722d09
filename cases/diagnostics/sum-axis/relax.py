import casekit
from tvm import relax


def build():
    scores = casekit.relax_var("scores", (37, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.sum(scores, axis=7))  # the mistake

    return casekit.relax_module([scores], body)
