import casekit
from tvm import relax


def build():
    table = casekit.relax_var("table", (37, 53), "float32")
    token_ids = casekit.relax_var("token_ids", (11,), "float32")

    def body(builder):
        return builder.emit(relax.op.take(table, token_ids, axis=0))  # the mistake

    return casekit.relax_module([table, token_ids], body)
