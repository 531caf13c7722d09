from tvm.script import ir as I
from tvm.script import relax as R


def build():
    @I.ir_module
    class Module:
        @R.function
        def main(hidden: R.Tensor((37, 53), "float32"), fc_w: R.Tensor((59, 41), "float32")):
            logits = R.matmul(hidden, fc_w)  # the mistake
            return logits

    return Module
