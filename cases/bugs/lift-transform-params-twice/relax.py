import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (4,))
    module = casekit.relax_module([x], lambda builder: relax.op.add(x, x))
    module["main"] = module["main"].with_attr("num_input", 1)
    lift = relax.transform.LiftTransformParams()
    return lift(lift(module))
