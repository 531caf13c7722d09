"""These rules are for operators that compute each result from one place of each operand."""

from typing import Any

import numpy as np
from onnx import TensorProto

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import Domain, data, fed, setting, weight
from tvm_matrix.onnx_tools.generating.schemas import code_of

_CAST_TYPES = (
    "float16", "bfloat16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16",
    "uint32", "uint64", "bool",
)  # fmt: skip
_EIGHT_BITS = {"since": 19, "to": TensorProto.FLOAT8E4M3FN}


def _unary(
    operators: str, *forms: Form | list[Form], domain: Domain = "any", **plain: Any
) -> dict[str, Rule]:
    shapes = {"scalar": (), "vector": (3,), "empty": (0, 3)}
    by_shape = [form(name, x=data(*shape, domain=domain)) for name, shape in shapes.items()]
    return rules(operators, "elementwise", {"x": data(3, 4, domain=domain), **plain}, by_shape, *forms)


def _pairs_of_shapes(domain: Domain, since: int = 7) -> list[Form]:
    shapes = {
        "scalars": ((), ()),
        "vectors": ((3,), (3,)),
        "scalar-first": ((), (3, 4)),
        "scalar-second": ((3, 4), ()),
        "broadcast-row": ((3, 4), (4,)),
        "broadcast-both": ((3, 1), (2, 1, 4)),
        "empty": ((0, 3), (1, 3)),
    }
    return [form(name, x=data(*x), y=data(*y, domain=domain), since=since) for name, (x, y) in shapes.items()]


def _binary(
    operators: str, *forms: Form | list[Form], domain: Domain = "any", **plain: Any
) -> dict[str, Rule]:
    operands = {"x": data(3, 4), "y": data(3, 4, domain=domain)}
    return rules(operators, "elementwise", operands | plain, _pairs_of_shapes(domain), *forms)


_SAME_TWICE = form("equal-operands", x=fed([[1.0, 2.0], [0.0, 3.0]]), y=fed([[1.0, 3.0], [0.0, 2.0]]))
_INTEGERS = {"x": fed([7, -7, 7, -7, 6, 0]), "y": fed([2, 2, -2, -2, 3, 5])}

RULES = {
    **_unary("Abs Neg Exp Sin Cos Sinh Cosh Tanh Atan Asinh Erf Sigmoid Relu Floor Ceil Round Sign"),
    **_unary("Softplus Softsign HardSwish Mish Not BitwiseNot IsNaN"),
    **_unary("Log Sqrt", domain="positive"),
    **_unary("Reciprocal", domain="nonzero"),
    **_unary("Acos Asin Atanh Tan", domain="unit"),
    **_unary("Acosh", domain="above-one"),
    **_unary("Elu Celu LeakyRelu ThresholdedRelu", each("alpha", 0.25, 2.0)),
    **_unary("Selu", each("alpha", 0.25), each("gamma", 3.0)),
    **_unary("HardSigmoid", each("alpha", 0.75), each("beta", 0.25)),
    **_unary("Shrink", each("bias", 1.0), each("lambd", 2.0)),
    **_unary(
        "Gelu",
        each("approximate", "tanh"),
        form("in-onnxruntimes-domain", text="out = com.microsoft.Gelu(x)", dtypes=("float32",)),
    ),
    **_unary(
        "IsInf",
        each("detect_negative", 0, x=fed([np.inf, -np.inf, 1.0])),
        each("detect_positive", 0, x=fed([np.inf, -np.inf, 1.0])),
    ),
    **_unary(
        "Clip",
        form("no-bounds", min=None, max=None),
        form("only-min", max=None),
        form("only-max", min=None),
        form("min-above-max", min=setting(2.0), max=setting(1.0), since=11),
        min=setting(1.0),
        max=setting(2.0),
    ),
    **_binary("Add Sub Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor"),
    **_binary("Equal Less Greater LessOrEqual GreaterOrEqual", _SAME_TWICE),
    **_binary("Div", form("integers-of-both-signs", **_INTEGERS), domain="nonzero"),
    **_binary(
        "Mod",
        form("integers-of-both-signs", **_INTEGERS),
        each("fmod", 0, **_INTEGERS),
        form("floats-with-fmod-0", fmod=0, since=28),
        domain="nonzero",
        fmod=1,
    ),
    **_binary("BitShift", each("direction", "RIGHT"), domain="positive", direction="LEFT"),
    **rules(
        "Pow",
        "elementwise",
        {"x": data(3, 4, domain="positive"), "y": fed([[0.0, 1.0, 2.0, 3.0]] * 3)},
        each("y", *map(setting, (0.0, 1.0, 2.0, 3.0, -1.0)), x=data(3, 4, domain="nonzero"), since=7),
        each("y", *map(setting, (0.5, -1.5)), since=7),
        form("negative-base", x=data(3, 4)),
        form("scalars", x=data(domain="positive"), y=fed(2.0)),
        form("vectors", x=data(3, domain="positive"), y=fed([1.0, 2.0, 3.0])),
        form("scalar-first", x=data(domain="positive"), since=7),
        form("broadcast-both", x=data(3, 1, domain="positive"), y=fed([[1.0, 2.0]]), since=7),
        form("empty", x=data(0, 4), y=fed([2.0]), since=7),
    ),
    **rules(
        "Min Max Sum Mean",
        "elementwise",
        {"x": data(3, 4), "y": data(3, 4)},
        _pairs_of_shapes("any", since=8),
        form("one-operand", y=None),
        form("three-operands", z=data(3, 4)),
        form("three-that-broadcast", y=data(4), z=data(2, 1, 1), since=8),
    ),
    **rules(
        "PRelu",
        "elementwise",
        {"x": data(2, 3, 4), "slope": weight(2, 3, 4)},
        form("scalar-slope", slope=weight()),
        form("one-slope", slope=weight(1)),
        form("slope-by-last-axis", slope=weight(4)),
        form("slope-by-channel", slope=weight(3, 1)),
        form("slope-by-two-axes", slope=weight(3, 4)),
        form("image", x=data(2, 3, 3, 3), slope=weight(3, 1, 1)),
        form("vectors", x=data(3), slope=weight(3)),
        form("empty", x=data(0, 4), slope=weight(4)),
    ),
    **rules(
        "Where",
        "elementwise",
        {"x": data(3, 4), "y": data(3, 4), "z": data(3, 4), "typed_by": "y"},
        form("scalars", x=data(), y=data(), z=data()),
        form("vectors", x=data(3), y=data(3), z=data(3)),
        form("scalar-condition", x=data()),
        form("scalar-choices", y=data(), z=data()),
        form("broadcast-all", x=data(2, 1, 1), y=data(3, 1), z=data(4)),
        form("empty", x=data(0, 4), y=data(4), z=data(1, 1)),
    ),
    **rules(
        "Cast",
        "elementwise",
        {"x": data(3, 4), "to": TensorProto.INT32, "since": 6},
        [form(f"to={dtype}", to=code_of(dtype)) for dtype in _CAST_TYPES if dtype != "int32"],
        form("scalar", x=data()),
        form("vector", x=data(3)),
        form("empty", x=data(0, 3)),
        form("to=string", to=TensorProto.STRING, x=fed([1, -2]), since=9),
        form("to=float8_e4m3fn", **_EIGHT_BITS),
        form("to=float8_e5m2", to=TensorProto.FLOAT8E5M2, since=19),
        form("to=int4", to=TensorProto.INT4, since=21),
        each("saturate", 0, 1, x=fed([1.0, 1e6, -1e6]), **_EIGHT_BITS),
        each("round_mode", "down", "nearest", to=TensorProto.FLOAT8E8M0, x=data(4, domain="positive")),
        forms_by_dtypes=True,
    ),
    **rules(
        "CastLike",
        "elementwise",
        {"x": data(3, 4), "target_type": weight(1, dtype="int32")},
        form("scalar", x=data(), target_type=weight(dtype="int32")),
        form("vector", x=data(3)),
        form("empty", x=data(0, 3)),
        each("saturate", 0, x=fed([1.0, 1e6]), target_type=weight(1, dtype="float8_e4m3fn")),
    ),
    **_unary(
        "Dropout",
        each("ratio", setting(0.25)),
        each("seed", 7),
        form("with-mask", outputs=2, since=12),
        form("not-training", ratio=setting(0.25), training_mode=setting(False)),
    ),
}
