from tvm.script import ir as I
from tvm.script import relax as R


def build():
    @I.ir_module
    class Module:
        @R.function
        def double(x: R.Tensor((4,), "float32"), count: R.Tensor((), "int32")) -> R.Tensor((4,), "float32"):
            more = R.greater(count, R.const(0, "int32"))
            if more:  # noqa: SIM108 (TVMScript needs the statement)
                result = Module.double(R.add(x, x), R.subtract(count, R.const(1, "int32")))
            else:
                result = x
            return result

        @R.function
        def main(x: R.Tensor((4,), "float32"), count: R.Tensor((), "int32")) -> R.Tensor((4,), "float32"):
            result = Module.double(x, count)
            return result

    return Module
