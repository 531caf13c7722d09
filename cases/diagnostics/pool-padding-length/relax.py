import casekit
from tvm import relax


def build():
    image = casekit.relax_var("image", (1, 3, 37, 53), "float32")

    def body(builder):
        return builder.emit(relax.op.nn.max_pool2d(image, pool_size=(2, 2), padding=(1, 1, 1)))  # the mistake

    return casekit.relax_module([image], body)
