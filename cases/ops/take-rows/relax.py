import casekit
from tvm import relax


def build():
    table = casekit.relax_var("table", (5, 3), "float32")
    ids = casekit.relax_var("ids", (2, 2), "int64")
    return casekit.relax_module([table, ids], lambda builder: relax.op.take(table, ids, axis=0))
