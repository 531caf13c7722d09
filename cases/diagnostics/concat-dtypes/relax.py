import casekit
from tvm import relax


def build():
    cached = casekit.relax_var("cached", (37, 53), "float32")
    fresh = casekit.relax_var("fresh", (1, 53), "float16")

    def body(builder):
        return builder.emit(relax.op.concat([cached, fresh], axis=0))  # the mistake

    return casekit.relax_module([cached, fresh], body)
