import inspect

import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (2, 3, 2, 2), "float32")
    params = [x] + [
        casekit.relax_var(name, (3,), "float32") for name in ("scale", "bias", "mean", "variance")
    ]
    if "training" in inspect.signature(relax.op.nn.batch_norm).parameters:
        return casekit.relax_module(
            params, lambda builder: relax.op.nn.batch_norm(*params, axis=1, training=False)[0]
        )
    # Without that argument the operator trains, until this pass turns it to inference.
    module = casekit.relax_module(params, lambda builder: relax.op.nn.batch_norm(*params, axis=1)[0])
    return relax.transform.DecomposeOpsForInference()(module)
