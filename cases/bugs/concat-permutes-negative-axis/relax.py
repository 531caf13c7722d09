import casekit
from tvm import relax


def build():
    a = casekit.relax_var("a", (2, 3))
    b = casekit.relax_var("b", (4, 3))

    def body(builder):
        return relax.op.concat([relax.op.permute_dims(part, [1, 0]) for part in (a, b)], axis=-1)

    return relax.transform.ReorderPermuteDimsAfterConcat()(casekit.relax_module([a, b], body))
