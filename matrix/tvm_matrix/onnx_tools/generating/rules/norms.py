"""These rules are for operators that normalise."""

from onnx import TensorProto

from tvm_matrix.onnx_tools.generating.calls import Form, Rule, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, weight

_IMAGE = data(2, 4, 3, 2)
_RANKS = [
    form("one-axis", x=data(2, 4, 5)),
    form("three-axes", x=data(2, 4, 2, 3, 2)),
    form("empty", x=data(0, 4, 3, 2)),
]
_EPSILON = each("epsilon", 0.25)


def _layer_norm(operator: str, *own: Form) -> dict[str, Rule]:
    return rules(
        operator,
        "combines",
        {"x": data(2, 3, 4), "y": weight(4)},
        _EPSILON,
        each("axis", 1, -2, y=weight(3, 4)),
        each("axis", 0, y=weight(2, 3, 4)),
        each("stash_type", TensorProto.BFLOAT16 if own else TensorProto.DOUBLE),
        form("scale-that-broadcasts", axis=1),
        form("vector", x=data(4)),
        form("empty", x=data(0, 3, 4)),
        own,
    )


RULES = {
    **rules(
        "BatchNormalization",
        "combines",
        {
            "x": _IMAGE,
            "scale": weight(4),
            "B": weight(4),
            "input_mean": weight(4),
            "input_var": weight(4, domain="positive"),
            "where_needed": {"is_test": 1},
        },
        _EPSILON,
        _RANKS,
        each("momentum", 0.5),
        each("training_mode", 1, outputs=3),
        form("matrix", x=data(3, 4)),
        each(
            "spatial",
            0,
            **dict.fromkeys(["scale", "B", "input_mean"], weight(4, 3, 2)),
            input_var=weight(4, 3, 2, domain="positive"),
        ),
    ),
    **rules(
        "InstanceNormalization",
        "combines",
        {"x": _IMAGE, "scale": weight(4), "B": weight(4)},
        _EPSILON,
        _RANKS,
    ),
    **rules(
        "GroupNormalization",
        "combines",
        {"x": _IMAGE, "scale": weight(4), "bias": weight(4), "num_groups": 2},
        _EPSILON,
        _RANKS,
        each("num_groups", 1, 4),
        each("stash_type", TensorProto.DOUBLE),
    ),
    **_layer_norm(
        "LayerNormalization",
        form("with-bias", B=weight(4)),
        form("with-mean", outputs=2),
        form("with-mean-and-deviation", outputs=3),
    ),
    **_layer_norm("RMSNormalization"),
    **rules(
        "MeanVarianceNormalization",
        "combines",
        # ONNX's checker refuses the default of `axes`.
        {"x": _IMAGE, "axes": [0, 2, 3]},
        _EPSILON,
        each("axes", [2, 3], [1], [-1, 0]),
        form("matrix", x=data(3, 4), axes=[0]),
    ),
    **rules(
        "LRN",
        "combines",
        # The reference evaluator counts the channels by the batch, so the two are equal.
        {"x": data(4, 4, 3, 2), "size": 3, "alpha": 0.5},
        form("default-alpha", alpha=None),
        each("beta", 0.5),
        each("bias", 2.0),
        each("size", 1, 5),
    ),
}
