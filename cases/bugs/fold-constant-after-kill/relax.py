import casekit
import numpy as np
from tvm import relax


def build():
    x = casekit.relax_var("x", (3,))
    ones = relax.const(np.ones(3, "float32"))

    def body(builder):
        with builder.dataflow():
            twos = builder.emit(relax.op.add(ones, ones))
            return builder.emit_output(relax.op.multiply(x, twos))

    module = relax.transform.KillAfterLastUse()(casekit.relax_module([x], body))
    return relax.transform.FoldConstant()(module)
