import casekit
import numpy as np
from tvm import relax


def build():
    signal = casekit.relax_var("signal", (1000,))
    half = relax.const(0.5)
    ratio = relax.op.divide(signal, relax.op.add(relax.const(1.0), relax.op.abs(signal)))
    module = casekit.relax_module(
        [signal], lambda builder: relax.op.add(half, relax.op.multiply(half, ratio))
    )
    values = casekit.tensor(np.linspace(-1, 1, 100, dtype="float32"))
    return relax.transform.BindParams("main", {"signal": values})(module)
