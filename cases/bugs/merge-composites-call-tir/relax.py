import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (4,))
    module = casekit.relax_module([x], lambda builder: relax.op.nn.relu(x))
    module = relax.transform.LegalizeOps()(module)
    return relax.transform.MergeCompositeFunctions()(module)
