from tvm.script import ir as I
from tvm.script import relax as R


def build():
    @I.ir_module
    class Module:
        @R.function
        def main(image: R.Tensor((37, 53), "float32")):
            flipped: R.Tensor((37, 53), "float32") = R.permute_dims(image)  # the mistake
            return flipped

    return Module
