import casekit
from tvm import relax


def build():
    features = casekit.relax_var("features", (37, 53), "float32")
    fc_w = casekit.relax_var("fc_w", (41, 59), "float32")

    def body(builder):
        return builder.emit(relax.op.linear(features, fc_w))  # the mistake

    return casekit.relax_module([features, fc_w], body)
