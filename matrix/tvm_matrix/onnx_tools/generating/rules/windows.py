"""These rules are for convolutions and pools, which slide a window over an image."""

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, fed, setting, weight

_IMAGE = data(2, 4, 5, 6)
_PADDINGS = [
    *each("pads", [1, 1, 1, 1], [0, 1, 2, 0]),
    *each("auto_pad", "SAME_UPPER", "SAME_LOWER", "VALID"),
    *each("strides", [2, 3]),
    form("same-padding-with-strides", auto_pad="SAME_UPPER", strides=[2, 2]),
]
_SLIDINGS = [*_PADDINGS, *each("dilations", [2, 1])]
_OTHER_RANKS = [form("one-axis", x=data(2, 3, 7)), form("three-axes", x=data(1, 2, 4, 3, 5))]
# Convolutions of integers take these forms too.
CONVOLUTION_FORMS = [*_SLIDINGS, *each("kernel_shape", [3, 2])]


def _pool(operator: str, *own: Form | list[Form], since: int = 1) -> dict[str, Rule]:
    return rules(
        operator,
        "combines",
        {"x": data(2, 2, 5, 6), "kernel_shape": [3, 2], "since": since},
        _SLIDINGS,
        each("ceil_mode", 1, strides=[3, 3], x=data(1, 2, 7, 7)),
        form("one-axis", x=data(2, 3, 7), kernel_shape=[3]),
        form("three-axes", x=data(1, 2, 4, 3, 5), kernel_shape=[2, 2, 3]),
        form("empty", x=data(0, 2, 5, 6)),
        *own,
    )


RULES = {
    **rules(
        "Conv",
        "combines",
        {"x": _IMAGE, "W": weight(3, 4, 3, 2)},
        CONVOLUTION_FORMS,
        form("with-bias", B=weight(3)),
        each("group", 2, W=weight(6, 2, 3, 2)),
        form("depthwise", group=4, W=weight(4, 1, 3, 3)),
        form("pointwise", W=weight(3, 4, 1, 1)),
        form("same-padding-with-dilations", auto_pad="SAME_UPPER", dilations=[2, 1]),
        form("one-axis", x=data(2, 4, 7), W=weight(3, 4, 3)),
        form("three-axes", x=data(1, 2, 4, 3, 5), W=weight(3, 2, 2, 2, 3)),
        form("empty", x=data(0, 4, 5, 6)),
    ),
    **rules(
        "ConvTranspose",
        "combines",
        {"x": data(1, 4, 3, 4), "W": weight(4, 3, 3, 2)},
        [
            one if "pad" not in one.name or "pads" in one.name else form(one.name, **one.changes, since=11)
            for one in CONVOLUTION_FORMS
        ],
        form("with-bias", B=weight(3)),
        each("group", 2),
        each("output_padding", [1, 0], strides=[2, 2]),
        each("output_shape", [6, 7], strides=[2, 2], since=11),
        form("one-axis", x=data(2, 4, 5), W=weight(4, 3, 3)),
        form("three-axes", x=data(1, 2, 2, 3, 2), W=weight(2, 3, 2, 2, 3)),
        form("empty", x=data(0, 4, 3, 4)),
    ),
    **_pool(
        "MaxPool",
        form("with-indices", outputs=2),
        each("storage_order", 1, outputs=2, x=data(1, 1, 5, 6)),
    ),
    **_pool("AveragePool", each("count_include_pad", 1, pads=[1, 1, 1, 1])),
    **_pool("LpPool", each("p", 1, 3)),
    **rules(
        "GlobalAveragePool GlobalMaxPool GlobalLpPool",
        "combines",
        {"x": data(2, 3, 2, 4)},
        _OTHER_RANKS,
        each("p", 1, 3),
        form("empty", x=data(0, 3, 2, 4)),
    ),
    **rules(
        "MaxUnpool",
        "moves",
        {"x": data(1, 1, 2, 2), "I": fed([[[[0, 3], [9, 14]]]]), "kernel_shape": [2, 2], "strides": [2, 2]},
        each("output_shape", setting([1, 1, 4, 4])),
        each("pads", [1, 1, 1, 1], x=data(1, 1, 3, 3), I=fed([[[[0, 1, 3], [4, 6, 7], [12, 13, 15]]]])),
        each("strides", [1, 1], I=fed([[[[0, 2], [4, 8]]]])),
        form("channels", x=data(1, 2, 1, 2), I=fed([[[[0, 7]], [[9, 14]]]])),
        form("one-axis", x=data(1, 1, 3), I=fed([[[1, 2, 5]]]), kernel_shape=[2], strides=[2]),
    ),
}
