import casekit
from tvm import relax


def build():
    row_bias = casekit.relax_var("row_bias", (1, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.broadcast_to(row_bias, (37, 41)))  # the mistake

    return casekit.relax_module([row_bias], body)
