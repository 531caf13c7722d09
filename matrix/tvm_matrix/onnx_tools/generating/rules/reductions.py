"""These rules are for operators that combine or order the values along axes."""

from tvm_matrix.onnx_tools.generating.calls import Rule, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import Domain, data, fed, setting, weight

_BLOCK = data(2, 3, 4)
_TIES = fed([[2.0, 5.0, 5.0, 1.0], [2.0, 1.0, 5.0, 1.0], [0.0, 5.0, 3.0, 3.0]])


def _reduce(operators: str, domain: Domain = "any") -> dict[str, Rule]:
    return rules(
        operators,
        "combines",
        {"x": data(2, 3, 4, domain=domain), "axes": setting([1])},
        each("axes", setting([-1]), setting([2, 0])),
        each("keepdims", 0),
        form("all-axes", axes=None),
        form("all-axes-dropped", axes=None, keepdims=0),
        form("empty-axes", axes=setting([], "int64")),
        each("noop_with_empty_axes", 1, axes=None),
        form("scalar", x=data(domain=domain), axes=None),
        form("vector", x=data(3, domain=domain), axes=setting([0]), keepdims=0),
        form("empty", x=data(0, 3, 4)),
        form("over-an-empty-axis", x=data(2, 0, 4), since=18),
    )


RULES = {
    **_reduce("ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare"),
    **_reduce("ReduceLogSumExp"),
    **_reduce("ReduceLogSum", "positive"),
    **rules(
        "ArgMax ArgMin",
        "combines",
        {"x": _BLOCK},
        each("axis", 1, -1),
        each("keepdims", 0),
        form("ties", x=_TIES, axis=1),
        each("select_last_index", 1, x=_TIES, axis=1),
        form("vector", x=data(3), keepdims=0),
        form("empty", x=data(3, 0)),
    ),
    **rules(
        "Softmax LogSoftmax Hardmax",
        "combines",
        {"x": _BLOCK},
        each("axis", 0, 1, 2, -2),
        form("ties", x=_TIES),
        form("vector", x=data(3), axis=0),
        form("empty", x=data(0, 3)),
    ),
    **rules(
        "CumSum",
        "combines",
        {"x": _BLOCK, "axis": setting(1)},
        each("axis", setting(0), setting(-1)),
        each("exclusive", 1),
        each("reverse", 1),
        form("exclusive-and-reverse", exclusive=1, reverse=1),
        form("vector", x=data(3), axis=setting(0)),
        form("empty", x=data(2, 0, 4)),
    ),
    **rules(
        "TopK",
        "combines",
        {"x": _BLOCK, "K": setting([2]), "outputs": 2},
        each("K", setting([1]), setting([4])),
        each("axis", 0, -2),
        each("largest", 0),
        each("sorted", 0),
        form("ties", x=_TIES, since=11),
        form("vector", x=data(3)),
        form("empty", x=data(0, 4)),
    ),
    **rules(
        "Unique",
        "combines",
        {"x": data(3, 4)},
        form("repeats", x=_TIES),
        form("with-indices", x=_TIES, outputs=2),
        form("with-inverse", x=_TIES, outputs=3),
        form("with-counts", x=_TIES, outputs=4),
        form("only-counts", x=_TIES, outputs=(True, False, False, True)),
        each("sorted", 0, x=_TIES, outputs=4),
        each("axis", 0, -1, x=fed([[1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 2.0, 0.0]]), outputs=4),
        form("vector", x=data(3)),
        form("empty", x=data(0)),
    ),
    **rules(
        "NonZero",
        "elementwise",
        {"x": data(3, 4)},
        form("with-zeros", x=_TIES),
        form("all-zero", x=fed([[0.0, 0.0]])),
        form("vector", x=data(3)),
        form("empty", x=data(0, 3)),
    ),
    **rules(
        "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
        "combines",
        {"x": data(3, 4), "y": fed([2, 0, 3])},
        each("reduction", "none", "sum"),
        each("ignore_index", 0),
        form("ignoring-a-negative-label", y=fed([2, -1, 3]), ignore_index=-1),
        form("weighted", z=weight(4, domain="positive")),
        form("weighted-and-ignoring", z=weight(4, domain="positive"), ignore_index=0),
        form("with-a-further-axis", x=data(2, 4, 3), y=fed([[2, 0, 3], [1, 1, 0]])),
        form("with-log-probabilities", outputs=2),
    ),
}
