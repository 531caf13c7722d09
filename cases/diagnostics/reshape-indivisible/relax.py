import casekit
from tvm import relax


def build():
    tokens = casekit.relax_var("tokens", (37, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.reshape(tokens, (-1, 41)))  # the mistake

    return casekit.relax_module([tokens], body)
