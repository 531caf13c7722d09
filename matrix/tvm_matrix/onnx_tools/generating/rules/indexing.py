"""These rules are for operators that pick or write values by index."""

from typing import Any

import numpy as np

from tvm_matrix.onnx_tools.generating.calls import Form, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, fed, setting

_BLOCK = data(3, 4, 5)
_LARGEST, _LOWEST = 2**63 - 1, -(2**63)
_BOXES = [
    [
        [0.5, 0.5, 1.5, 1.5],
        [0.5, 0.75, 1.5, 1.75],
        [3.0, 3.0, 4.0, 4.5],
        [3.0, 3.25, 4.0, 4.5],
        [7.0, 1.0, 8.0, 2.0],
    ]
]


def _slice(name: str, *settings: list[int] | None, **changes: Any) -> Form:
    given = zip(("starts", "ends", "axes", "steps"), settings, strict=False)
    return form(name, **{key: values and setting(values) for key, values in given}, **changes)


def _reductions(**changes: Any) -> list[Form]:
    newer = each("reduction", "max", "min", since=18, **changes)
    return [*each("reduction", "add", "mul", **changes), *newer]


RULES = {
    **rules(
        "Slice",
        "moves",
        {"x": _BLOCK, "starts": setting([1, 1]), "ends": setting([3, 3]), "axes": setting([0, 1])},
        _slice("no-axes", [1, 1], [3, 3], None),
        _slice("negative-axes", [1, 2], [4, 3], [-1, -3]),
        _slice("from-the-end", [-3], [-1], [2]),
        _slice("past-the-end", [1], [9], [1]),
        _slice("before-the-start", [-9], [2], [1]),
        _slice("to-the-largest-integer", [1], [_LARGEST], [2]),
        _slice("stepping", [1], [5], [2], [2]),
        _slice("stepping-with-no-axes", [1], [3], None, [2]),
        _slice("backwards", [3], [1], [2], [-1]),
        _slice("reversed", [-1], [_LOWEST], [1], [-1]),
        _slice("backwards-from-past-the-end", [9], [1], [2], [-2]),
        _slice("empty-result", [2], [2], [1]),
        _slice("start-after-end", [3], [1], [1]),
        _slice("vector", [1], [3], [0], x=data(4)),
        _slice("vector-reversed", [-1], [-9], [0], [-1], x=data(4)),
        form("empty", x=data(3, 4, 0)),
    ),
    **rules(
        "Gather",
        "moves",
        {"x": _BLOCK, "indices": setting([2, 1])},
        each("axis", 1, -1),
        each("indices", setting([-1, 1])),
        form("scalar-index", indices=setting(1)),
        form("negative-scalar-index", indices=setting(-1), axis=1),
        form("matrix-of-indices", indices=setting([[0, 2], [1, 2]]), axis=1),
        form("no-indices", indices=setting([], "int64")),
        form("vector", x=data(4)),
        form("vector-at-one-index", x=data(4), indices=setting(-1)),
        form("empty", x=data(3, 0)),
    ),
    **rules(
        "GatherElements",
        "moves",
        {"x": data(3, 3), "indices": setting([[1, 2, 0], [2, 0, 0]])},
        each("axis", 1, -1),
        form("negative-indices", indices=setting([[-1, 2, 0], [-3, 0, -2]])),
        form("fewer-columns", indices=setting([[1, 2]])),
        form("vector", x=data(4), indices=setting([3, 1])),
    ),
    **rules(
        "GatherND",
        "moves",
        {"x": _BLOCK, "indices": setting([[0, 3], [2, 1]])},
        form("whole-indices", indices=setting([[0, 3, 4], [2, 1, 0]])),
        form("one-index", indices=setting([2, 1])),
        form("negative-indices", indices=setting([[-1, 3], [0, -4]])),
        form("indices-of-rank-3", indices=setting([[[0], [2]], [[1], [1]]])),
        each("batch_dims", 1, indices=setting([[1], [3], [0]])),
        form("vector", x=data(4), indices=setting([[3], [1]])),
    ),
    **rules(
        "ScatterElements Scatter",
        "moves",
        {"x": data(3, 3), "indices": setting([[1, 0, 2], [0, 2, 1]]), "updates": data(2, 3)},
        each("axis", 1, -1),
        form("negative-indices", indices=setting([[-1, 0, -2], [0, -1, 2]])),
        form("fewer-columns", indices=setting([[1, 2]]), updates=data(1, 2)),
        _reductions(indices=setting([[1, 0, 2], [1, 2, 2]])),
        form("vector", x=data(4), indices=setting([3, 1]), updates=data(2)),
    ),
    **rules(
        "ScatterND",
        "moves",
        {"x": data(4, 3), "indices": setting([[2], [0]]), "updates": data(2, 3)},
        form("whole-indices", indices=setting([[2, 1], [0, 2]]), updates=data(2)),
        form("one-index", indices=setting([2]), updates=data(3)),
        form("negative-indices", indices=setting([[-1], [-4]])),
        _reductions(indices=setting([[2], [2]])),
        form("vector", x=data(4), updates=data(2)),
    ),
    **rules(
        "OneHot",
        "moves",
        {"indices": fed([2, 0, 3]), "depth": setting(4), "values": setting([0.0, 1.0]), "typed_by": "values"},
        each("axis", 0, -2),
        each("values", setting([2.0, 5.0])),
        form("depth-as-a-vector", depth=setting([4])),
        form("negative-indices", indices=fed([-1, 0, -4])),
        form("indices-out-of-range", indices=fed([4, 1, -6])),
        form("matrix", indices=fed([[2, 0], [1, 3]]), axis=1),
    ),
    **rules(
        "Compress",
        "moves",
        {"x": data(3, 4), "condition": fed([True, False, True]), "axis": 0},
        each("axis", 1, -1),
        form("no-axis", axis=None),
        form("nothing-kept", condition=fed([False, False, False])),
        form("vector", x=data(3)),
    ),
    **rules(
        "ReverseSequence",
        "moves",
        {"x": data(4, 3, 2), "sequence_lens": setting([4, 1, 3])},
        each("batch_axis", 0, time_axis=1, sequence_lens=setting([3, 1, 2, 3])),
        form("matrix", x=data(4, 3)),
    ),
    **rules(
        "NonMaxSuppression",
        "combines",
        {
            "boxes": fed(_BOXES, "float32"),
            "scores": data(1, 2, 5, domain="positive"),
            "max_output_boxes_per_class": setting([3]),
            "iou_threshold": setting([0.3]),
        },
        each("center_point_box", 1),
        each("score_threshold", setting([1.5])),
        each("max_output_boxes_per_class", setting([1]), setting([9])),
        each("iou_threshold", setting([0.9])),
        form("no-limits", max_output_boxes_per_class=None, iou_threshold=None),
        form("no-iou-threshold", iou_threshold=None),
        form("scalar-limits", max_output_boxes_per_class=setting(3), iou_threshold=setting(0.3)),
        form("flipped-corners", boxes=fed(np.roll(_BOXES, 2, -1))),
        form("batch", boxes=fed(_BOXES * 2), scores=data(2, 2, 5, domain="positive")),
    ),
}
