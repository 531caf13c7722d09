import casekit
from tvm import relax


def build():
    image = casekit.relax_var("image", (11, 37, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.permute_dims(image, axes=[0, 2, 2]))  # the mistake

    return casekit.relax_module([image], body)
