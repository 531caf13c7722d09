from tvm.script import ir as I
from tvm.script import relax as R


def build():
    @I.ir_module
    class Module:
        @R.function
        def main(image: R.Tensor((37, 53), "float32")):
            with R.dataflow():
                hidden = R.nn.relu(image)
            return hidden  # the mistake

    return Module
