import casekit
from tvm import relax


def build():
    tokens = casekit.relax_var("tokens", (37, 53), "float32")
    ln_scale = casekit.relax_var("ln_scale", (59,), "float32")
    ln_shift = casekit.relax_var("ln_shift", (53,), "float32")

    def body(builder):
        return builder.emit(relax.op.nn.layer_norm(tokens, ln_scale, ln_shift, axes=-1))  # the mistake

    return casekit.relax_module([tokens, ln_scale, ln_shift], body)
