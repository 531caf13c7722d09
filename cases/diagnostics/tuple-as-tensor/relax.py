import casekit
from tvm import relax


def build():
    features = casekit.relax_var("features", (1, 37, 5, 5), "float32")
    stats = casekit.relax_var("stats", (37,), "float32")

    def body(builder):
        normed = builder.emit(relax.op.nn.batch_norm(features, stats, stats, stats, stats, axis=1), "normed")
        return builder.emit(relax.op.nn.relu(normed))  # the mistake

    return casekit.relax_module([features, stats], body)
