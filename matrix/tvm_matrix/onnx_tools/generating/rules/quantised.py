"""These rules are for operators on quantised tensors."""

from onnx import TensorProto

from tvm_matrix.onnx_tools.generating.calls import Form, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import Operand, data, fed, setting, weight
from tvm_matrix.onnx_tools.generating.rules.windows import CONVOLUTION_FORMS

_THREE_SCALES = [0.5, 0.25, 0.125]


def quantisation(operand: str, scale: float, zero: int) -> dict[str, Operand]:
    return {f"{operand}_scale": setting(scale, "float32"), f"{operand}_zero_point": setting(zero, "uint8")}


def _by_axis_and_block(scale: str, zero: str) -> list[Form]:
    by_axis = {scale: setting(_THREE_SCALES), zero: setting([1, 0, 3], "uint8")}
    by_block = {scale: setting([[0.5, 0.25]] * 3), zero: setting([[1, 3]] * 3, "uint8")}
    return [
        form("no-zero-point", **{zero: None}),
        form("by-channel", x=data(2, 3, 4), since=13, **by_axis),
        *each("axis", 0, -2, **by_axis),
        *each("block_size", 2, **by_block),
        form("scalar", x=data()),
        form("vector", x=data(3)),
        form("empty", x=data(0, 4)),
    ]


RULES = {
    **rules(
        "QuantizeLinear",
        "elementwise",
        {"x": data(3, 4), "y_scale": setting(0.25), "y_zero_point": setting(5, "uint8")},
        _by_axis_and_block("y_scale", "y_zero_point"),
        form("ties-and-saturation", x=fed([0.125, 0.375, 0.625, -0.125, -0.375, 100.0, -100.0])),
        each("output_dtype", TensorProto.INT8, y_zero_point=None),
        each("precision", TensorProto.FLOAT16, x=fed([0.5, 1.0, -0.75])),
        each("saturate", 0, x=fed([1.0, 1e6]), y_zero_point=setting(0.0, "float8_e4m3fn")),
    ),
    **rules(
        "DequantizeLinear",
        "elementwise",
        {"x": data(3, 4, dtype="uint8"), "x_scale": setting(0.25), "x_zero_point": setting(0)},
        [
            form(
                one.name,
                **{
                    **one.changes,
                    **({"x": data(*one.changes["x"].shape, dtype="uint8")} if "x" in one.changes else {}),
                },
            )
            for one in _by_axis_and_block("x_scale", "x_zero_point")
        ],
        each("x_zero_point", setting(5)),
        each("output_dtype", TensorProto.FLOAT16),
    ),
    **rules(
        "DynamicQuantizeLinear",
        "combines",
        {"x": data(3, 4), "outputs": 3},
        form("only-positive", x=data(3, 4, domain="positive")),
        form("only-negative", x=fed([-1.0, -2.1, -0.3])),
        form("vector", x=data(3)),
    ),
    **rules(
        "MatMulInteger",
        "combines",
        {"x": data(3, 4), "y": weight(4, 5, domain="any")},
        form("with-zero-points", a_zero_point=setting(3), b_zero_point=setting(1)),
        form("only-the-second-zero-point", b_zero_point=setting(2)),
        form("zero-points-by-column", b_zero_point=setting([1, 2, 3, 0, 4])),
        form("large-values", x=fed([[255] * 4] * 3), y=setting([[255] * 5] * 4)),
        form("batch-by-matrix", x=data(2, 3, 4)),
        form("batches", x=data(2, 3, 4), y=data(2, 4, 5)),
        form("vector-first", x=data(4)),
    ),
    **rules(
        "ConvInteger",
        "combines",
        {"x": data(1, 4, 5, 6), "w": weight(3, 4, 3, 2, domain="any")},
        CONVOLUTION_FORMS,
        form("with-zero-points", x_zero_point=setting(3), w_zero_point=setting(1)),
        form("padded-with-a-zero-point", x_zero_point=setting(3), pads=[1, 1, 1, 1]),
        each("group", 2, w=weight(6, 2, 3, 2, domain="any")),
        form("one-axis", x=data(1, 4, 7), w=weight(3, 4, 3, domain="any")),
    ),
    **rules(
        "QLinearMatMul",
        "combines",
        {
            "a": data(3, 4),
            **quantisation("a", 0.5, 3),
            "b": weight(4, 5, domain="any"),
            **quantisation("b", 0.25, 2),
            **quantisation("y", 0.37, 100),
        },
        form("batch-by-matrix", a=data(2, 3, 4)),
        form("batches", a=data(2, 3, 4), b=data(2, 4, 5)),
        form("saturating", y_scale=setting(0.0037, "float32")),
    ),
    **rules(
        "QLinearConv",
        "combines",
        {
            "x": data(1, 4, 5, 6),
            **quantisation("x", 0.5, 3),
            "w": weight(3, 4, 3, 2, domain="any"),
            **quantisation("w", 0.25, 4),
            **quantisation("y", 0.37, 100),
        },
        CONVOLUTION_FORMS,
        form("with-bias", B=weight(3, domain="any")),
        form("by-channel", w_scale=setting(_THREE_SCALES), w_zero_point=setting([4, 4, 4])),
        each("group", 2, w=weight(6, 2, 3, 2, domain="any")),
        form("one-axis", x=data(1, 4, 7), w=weight(3, 4, 3, domain="any")),
    ),
}
