import casekit
import numpy as np
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53), "float32")

    def body(builder):
        gains = np.ones(53, "float32")
        return builder.emit(relax.op.multiply(hidden, gains))  # the mistake

    return casekit.relax_module([hidden], body)
