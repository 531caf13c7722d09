import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (3,))

    def body(builder):
        with builder.dataflow():
            first = builder.emit(relax.op.expand_dims(x, 1))
            second = builder.emit(relax.op.expand_dims(x, 1))
            square = builder.emit(relax.op.multiply(first, second))
            return builder.emit_output(relax.op.concat([square, second], axis=1))

    return relax.transform.DataflowUseInplaceCalls()(casekit.relax_module([x], body))
