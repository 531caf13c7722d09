"""These rules are for operators that rearrange a tensor, or make one from a shape."""

from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from tvm_matrix.onnx_tools.generating.calls import Form, each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, setting, weight

_BLOCK = data(2, 3, 4)
_ANY_SHAPE = [form("scalar", x=data()), form("vector", x=data(3)), form("empty", x=data(2, 0, 4))]
_PAD_MODES = each("mode", "reflect", "edge") + each("mode", "wrap", since=19)
_FILLS = (
    "float16",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "bool",
)


def _constant(attribute: str, **changes: Any) -> dict[str, Any]:
    return {"text": f"out = Constant<{attribute}>()", **changes}


def _range(name: str, *bounds: float) -> Form:
    return form(name, **dict(zip(("start", "limit", "delta"), map(setting, bounds), strict=True)))


RULES = {
    **rules("Identity Size", "moves", {"x": _BLOCK}, _ANY_SHAPE),
    **rules(
        "Shape",
        "moves",
        {"x": _BLOCK},
        _ANY_SHAPE,
        each("start", 1, -1, -5),
        each("end", 0, 2, -1, 5),
        form("start-after-end", start=2, end=1),
    ),
    **rules(
        "Reshape",
        "moves",
        {"x": _BLOCK, "shape": setting([4, 6])},
        each("shape", *map(setting, ([-1], [2, -1], [0, 12], [0, -1, 2], [1, 2, 3, 4, 1]))),
        each("allowzero", 1),
        form("allowzero-and-empty", x=data(0, 3), shape=setting([3, 0]), allowzero=1),
        form("empty", x=data(0, 3, 4), shape=setting([0, 12])),
        form("from-a-scalar", x=data(), shape=setting([1, 1])),
        form("to-a-scalar", x=data(1), shape=setting([], "int64")),
        form("vector", x=data(4), shape=setting([2, 2])),
    ),
    **rules(
        "Flatten",
        "moves",
        {"x": _BLOCK},
        each("axis", 0, 2, 3, -1, -3),
        form("scalar", x=data(), axis=0),
        _ANY_SHAPE[1:],
    ),
    **rules("Transpose", "moves", {"x": _BLOCK}, each("perm", [0, 1, 2], [1, 2, 0], [0, 2, 1]), _ANY_SHAPE),
    **rules(
        "Squeeze",
        "moves",
        {"x": data(1, 3, 1, 4), "axes": setting([0])},
        each("axes", setting([-2]), setting([2, 0])),
        form("no-axes", axes=None),
        form("nothing-to-squeeze", x=_BLOCK, axes=None),
        form("to-a-scalar", x=data(1)),
        form("scalar", x=data(), axes=None),
        form("empty", x=data(1, 0, 3)),
    ),
    **rules(
        "Unsqueeze",
        "moves",
        {"x": data(3, 4), "axes": setting([1])},
        each("axes", *map(setting, ([0], [2], [-1], [0, 3], [3, 0], [-1, -3], [-1, 1]))),
        form("scalar", x=data(), axes=setting([0])),
        form("vector", x=data(3)),
        form("empty", x=data(0, 3)),
    ),
    **rules(
        "Concat",
        "moves",
        {"x": data(2, 3), "y": data(2, 4), "axis": 1},
        each("axis", -1),
        each("axis", 0, -2, y=data(4, 3)),
        form("one-operand", y=None),
        form("three-operands", z=data(2, 1)),
        form("vectors", x=data(2), y=data(3), axis=0),
        form("one-empty", y=data(2, 0)),
        form("empty", x=data(0, 3), y=data(0, 4)),
    ),
    **rules(
        "Split",
        "moves",
        {"x": data(6, 4), "split": setting([2, 4]), "outputs": 2, "since": 2},
        each("axis", 1, -1, split=setting([1, 3])),
        form("three-parts", split=setting([1, 2, 3]), outputs=3),
        form("one-part", split=setting([6]), outputs=1),
        form("equal-parts", split=None, until=17),
        each("num_outputs", 2, split=None),
        form("uneven-parts", x=data(7, 4), split=None, num_outputs=3, outputs=3),
        form("an-empty-part", split=setting([0, 6])),
        form("vector", x=data(4), split=setting([1, 3])),
        form("empty", x=data(6, 0)),
    ),
    **rules(
        "Expand",
        "moves",
        {"x": data(3, 1), "shape": setting([3, 4])},
        each("shape", *map(setting, ([2, 3, 4], [1, 4], [4], [1, 1], [2, 1, 1]))),
        form("scalar", x=data()),
        form("to-a-scalar", x=data(), shape=setting([], "int64")),
        form("vector", x=data(4)),
        form("empty", shape=setting([3, 0])),
    ),
    **rules(
        "Tile",
        "moves",
        {"x": data(2, 3), "repeats": setting([2, 3])},
        each("repeats", *map(setting, ([1, 1], [1, 2], [0, 2]))),
        form("scalar", x=data(), repeats=setting([], "int64")),
        form("vector", x=data(3), repeats=setting([2])),
        form("empty", x=data(0, 3)),
    ),
    **rules(
        "Pad",
        "moves",
        {"x": data(3, 4), "pads": setting([1, 2, 2, 1]), "since": 2},
        _PAD_MODES,
        each("constant_value", setting(2.0)),
        each("pads", *map(setting, ([0, 0, 0, 0], [0, -1, 1, -1]))),
        each("axes", setting([1]), setting([-2]), pads=setting([1, 2])),
        form(
            "reflect-in-an-image", x=data(1, 2, 4, 4), pads=setting([0, 0, 1, 2, 0, 0, 2, 1]), mode="reflect"
        ),
        form("vector", x=data(3), pads=setting([1, 2])),
        form("empty", x=data(0, 4)),
    ),
    **rules(
        "DepthToSpace",
        "moves",
        {"x": data(2, 8, 3, 2), "blocksize": 2},
        each("mode", "CRD"),
        each("blocksize", 1, 3, x=data(1, 18, 2, 2)),
        form("empty", x=data(0, 8, 3, 2)),
    ),
    **rules(
        "SpaceToDepth",
        "moves",
        {"x": data(2, 3, 4, 6), "blocksize": 2},
        each("mode", "CRD"),
        each("blocksize", 1, 3, x=data(1, 2, 3, 6)),
        form("empty", x=data(0, 3, 4, 6)),
    ),
    **rules(
        "Trilu",
        "moves",
        {"x": data(3, 4)},
        each("upper", 0),
        each("k", *map(setting, (1, -1, 6))),
        form("lower-with-k", upper=0, k=setting(1)),
        form("batch", x=_BLOCK),
        form("empty", x=data(0, 4)),
    ),
    **rules(
        "EyeLike",
        "moves",
        {"x": data(3, 4)},
        each("k", 1, -1, 5),
        form("to=int32", dtype=TensorProto.INT32),
        form("to=float64", dtype=TensorProto.DOUBLE),
        form("empty", x=data(0, 4)),
    ),
    **rules(
        "ConstantOfShape",
        "moves",
        {"x": setting([2, 3])},
        [
            form(f"value={dtype}", value=numpy_helper.from_array(np.array([3]).astype(dtype)))
            for dtype in _FILLS
        ],
        form("value=minus-inf", value=numpy_helper.from_array(np.array([-np.inf], "float32"))),
        form("value=int-max", value=numpy_helper.from_array(np.array([2**63 - 1]))),
        form("scalar", x=setting([], "int64")),
        form("vector", x=setting([3])),
        form("empty", x=setting([2, 0])),
    ),
    **rules(
        "Constant",
        "moves",
        {"text": "out = Identity(x)", "x": weight(2, 3, domain="any"), "constant_nodes": True},
        form("scalar", x=weight(domain="any")),
        form("empty", x=weight(0, 3)),
        form("value_float", **_constant("value_float = 1.5", x=None, since=12)),
        form("value_floats", **_constant("value_floats = [1.5, -2.0]", x=None, since=12)),
        form("value_int", **_constant("value_int = -3", x=None, since=12)),
        form("value_ints", **_constant("value_ints = [3, -4]", x=None, since=12)),
        form("value_string", **_constant('value_string = "a"', x=None, since=12)),
        form("value_strings", **_constant('value_strings = ["a", "b"]', x=None, since=12)),
    ),
    **rules(
        "Range",
        "moves",
        {"start": setting(1), "limit": setting(8), "delta": setting(2)},
        _range("from-zero", 0, 5, 1),
        _range("downwards", 7, -2, -3),
        _range("fractions", 0.5, 3.0, 0.75),
        _range("fractions-downwards", 2.0, -1.0, -0.5),
        _range("empty", 3, 3, 1),
        _range("limit-before-start", 5, 2, 1),
        each("stash_type", 10, start=setting(1.0, "float16")),
    ),
}
