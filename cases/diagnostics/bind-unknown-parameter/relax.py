import casekit
import numpy as np
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53))
    fc_w = casekit.relax_var("fc_w", (53, 41))
    module = casekit.relax_module([hidden, fc_w], lambda builder: relax.op.matmul(hidden, fc_w))
    weights = {"fc_weight": casekit.tensor(np.ones((53, 41), "float32"))}
    return relax.transform.BindParams("main", weights)(module)  # the mistake
