import casekit
from tvm import relax


def build():
    image = casekit.relax_var("image", (3, 37, 53), "float32")
    stem_w = casekit.relax_var("stem_w", (11, 3, 3, 3), "float32")

    def body(builder):
        return builder.emit(relax.op.nn.conv2d(image, stem_w))  # the mistake

    return casekit.relax_module([image, stem_w], body)
