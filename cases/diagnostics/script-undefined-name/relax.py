from tvm.script import ir as I
from tvm.script import relax as R


def build():
    @I.ir_module
    class Module:
        @R.function
        def main(image: R.Tensor((37, 53), "float32")):
            hidden = R.nn.relu(image)  # noqa: F841
            squashed = R.tanh(hiden)  # noqa: F821  # the mistake
            return squashed

    return Module
