"""These rules are for operators outside ONNX's main domain, and for those that it has withdrawn."""

from typing import Any

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, form, rules
from tvm_matrix.onnx_tools.generating.operands import Operand, data, fed, setting, weight

_BYTES = data(2, 3, dtype="uint8")
_IMAGE = data(1, 2, 4, 4, dtype="uint8")
# The quantisation of an input, and that of the output. No result lies on a tie between two integers.
_SCALES: dict[str, Any] = {
    "scale": setting(0.25, "float32"),
    "zero": setting(3, "uint8"),
    "out_scale": setting(0.0731, "float32"),
    "out_zero": setting(100, "uint8"),
}
_IN, _OUT = "scale, zero", "out_scale, out_zero"
_STEP = {
    "rate": setting(0.125),
    "step": setting(2),
    "x": data(3),
    "gradient": data(3),
    "past": data(3, domain="positive"),
}


def _contrib(
    operator: str, call: str, *forms: Form, dtypes: str = "float32", **operands: Any
) -> dict[str, Rule]:
    """onnxruntime defines the operators of its own domain."""
    plain = {"text": f"out = com.microsoft.{operator}{call}", **operands}
    return rules(operator, "moves", plain, forms, dtypes=dtypes)


def _withdrawn(operator: str, attributes: str) -> dict[str, Rule]:
    plain = {"text": f"out = {operator}<{attributes}>(x)", "x": data(3, 4), "until": 9}
    return rules(operator, "elementwise", plain, dtypes="float32")


def _optimiser(operator: str, attributes: str, **more: Operand) -> dict[str, Rule]:
    operands = _STEP | more
    outputs = ", ".join(["out", "out1", "out2"][: 2 + len(more)])
    text = f"{outputs} = ai.onnx.preview.training.{operator}<{attributes}>({', '.join(operands)})"
    return rules(operator, "moves", {"text": text, "outputs": 2 + len(more), **operands}, dtypes="float64")


_LINE = "coefficients = [0.5, -1.0, 2.0], intercepts = [0.25]"
_SKIP = "com.microsoft.SkipLayerNormalization<epsilon = 0.001>"
_EMBED = "com.microsoft.EmbedLayerNormalization<epsilon = 0.001>"

RULES = {
    **_contrib("BiasGelu", "(x, bias)", x=data(2, 3, 4), bias=weight(4)),
    **_contrib(
        "FastGelu",
        "(x)",
        form("with-bias", text="out = com.microsoft.FastGelu(x, bias)", bias=weight(4)),
        x=data(2, 3, 4),
    ),
    **_contrib(
        "SkipLayerNormalization",
        "<epsilon = 0.001>(x, skip, gamma, beta)",
        form("with-bias", text=f"out = {_SKIP}(x, skip, gamma, beta, bias)", bias=weight(4)),
        form("no-beta", text=f"out = {_SKIP}(x, skip, gamma)", beta=None),
        dtypes="float16",
        x=data(2, 3, 4),
        skip=data(2, 3, 4),
        gamma=weight(4),
        beta=weight(4),
    ),
    **rules(
        "EmbedLayerNormalization",
        "moves",
        {
            "text": f"out, out1 = {_EMBED}(ids, segments, words, places, kinds, gamma, beta, mask)",
            "outputs": 2,
            "ids": fed([[1, 4, 0], [2, 2, 3]], "int32"),
            "segments": fed([[0, 0, 1], [0, 1, 1]], "int32"),
            "mask": fed([[1, 1, 1], [1, 1, 0]], "int32"),
            **{name: weight(rows, 4) for name, rows in (("words", 5), ("places", 3), ("kinds", 2))},
            "gamma": weight(4),
            "beta": weight(4),
        },
        dtypes="float32",
    ),
    **_contrib("MatMulInteger16", "(x, y)", x=data(3, 4, dtype="int16"), y=data(4, 5, dtype="int16")),
    **_contrib(
        "QAttention",
        "<num_heads = 2>(x, w, bias, scale, scale, mask, zero, zero)",
        x=data(1, 3, 4, dtype="uint8"),
        w=weight(4, 12, domain="any", dtype="uint8"),
        bias=weight(12),
        mask=fed([[1, 1, 0]], "int32"),
        scale=_SCALES["scale"],
        zero=_SCALES["zero"],
    ),
    **_contrib(
        "QGemm",
        f"(x, {_IN}, w, {_IN}, bias, {_OUT})",
        x=_BYTES,
        w=weight(3, 4, domain="any", dtype="uint8"),
        bias=weight(4, dtype="int32"),
        **_SCALES,
    ),
    **_contrib(
        "QLinearAdd",
        f"(x, {_IN}, y, {_IN}, {_OUT})",
        form("broadcast-row", y=data(3, dtype="uint8")),
        x=_BYTES,
        y=_BYTES,
        **_SCALES,
    ),
    **_contrib(
        "QLinearMul",
        f"(x, {_IN}, y, {_IN}, {_OUT})",
        form("broadcast-row", y=data(3, dtype="uint8")),
        x=_BYTES,
        y=_BYTES,
        **_SCALES,
    ),
    **_contrib("QLinearConcat", f"<axis = 1>({_OUT}, x, {_IN}, y, {_IN})", x=_BYTES, y=_BYTES, **_SCALES),
    **_contrib("QLinearLeakyRelu", f"<alpha = 0.25>(x, {_IN}, {_OUT})", x=_BYTES, **_SCALES),
    **_contrib("QLinearSigmoid", f"(x, {_IN}, {_OUT})", x=_BYTES, **_SCALES),
    **_contrib(
        "QLinearSoftmax",
        f"<axis = -1, opset = 13>(x, {_IN}, {_OUT})",
        x=_BYTES,
        scale=_SCALES["scale"],
        zero=_SCALES["zero"],
        out_scale=setting(2.0**-8, "float32"),
        out_zero=setting(0, "uint8"),
    ),
    **_contrib("QLinearAveragePool", f"<kernel_shape = [2, 2]>(x, {_IN}, {_OUT})", x=_IMAGE, **_SCALES),
    **_contrib("QLinearGlobalAveragePool", f"<channels_last = 0>(x, {_IN}, {_OUT})", x=_IMAGE, **_SCALES),
    **_withdrawn("Affine", "alpha = 2.0, beta = 0.5"),
    **_withdrawn("ParametricSoftplus", "alpha = 2.0, beta = 0.5"),
    **_withdrawn("ScaledTanh", "alpha = 2.0, beta = 0.5"),
    **_withdrawn("Scale", "scale = 2.0"),
    **_optimiser("Adagrad", "decay_factor = 0.25, norm_coefficient = 0.125, epsilon = 0.001"),
    **_optimiser(
        "Adam",
        "alpha = 0.75, beta = 0.5, norm_coefficient = 0.125, epsilon = 0.001",
        squares=data(3, domain="positive"),
    ),
    **_optimiser("Momentum", 'alpha = 0.75, beta = 0.5, norm_coefficient = 0.125, mode = "standard"'),
    **rules(
        "LinearRegressor",
        "moves",
        {
            "text": f"out = ai.onnx.ml.LinearRegressor<{_LINE}>(x)",
            "x": data(2, 3),
        },
        dtypes="float32",
    ),
}
