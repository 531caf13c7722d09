import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 5, 5), "float32")
    w = casekit.relax_var("w", (3, 2, 3, 3), "float32")
    b = casekit.relax_var("b", (3, 1, 1), "float32")

    def body(builder):
        with builder.dataflow():
            y = builder.emit(relax.op.nn.conv2d(x, w, strides=(2, 2), padding=(1, 1)))
            result = builder.emit_output(relax.op.nn.relu(relax.op.add(y, b)))
        return result

    return casekit.relax_module([x, w, b], body)
