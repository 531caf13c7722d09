"""This module says what values an operator allows in each of its inputs."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx

from tvm_matrix.onnx_tools.graphs import attribute_of

Shape: TypeAlias = tuple[int, ...]


class Span(NamedTuple):
    """A span allows any values with low <= value < high."""

    low: float
    high: float


class Use(NamedTuple):
    """A use is one tensor as the operand of one node."""

    node: onnx.NodeProto
    position: int
    # Of the tensors whose shapes are known.
    shapes: Mapping[str, Shape]
    # Other axes and indices than the plainest: the last ones, and counted from the end where that is allowed.
    varied: bool = False
    may_be_negative: bool = False

    @property
    def own(self) -> Shape:
        return self.shapes[self.node.input[self.position]]

    @property
    def entries(self) -> int:
        return math.prod(self.own)

    @property
    def data(self) -> Shape:
        return self.shapes[self.node.input[0]]

    @property
    def result(self) -> Shape | None:
        return self.shapes.get(self.node.output[0])

    def extent(self, default_axis: int = 0) -> int:
        return self.data[int(attribute_of(self.node, "axis", default_axis))]


def _reshape(use: Use) -> Any:
    return use.result or [1] * (use.entries - 1) + [math.prod(use.data)]


def _expand(use: Use) -> Any:
    return (use.result or (1,) * use.entries)[-use.entries :]


def _resized_axes(use: Use) -> list[int]:
    return list(attribute_of(use.node, "axes", range(len(use.data))))


def _ratios(use: Use) -> Any:
    if use.result:
        return np.divide(use.result, use.data)[_resized_axes(use)]
    return [1 if axis < min(2, use.entries - 1) else 2 for axis in range(use.entries)]


def _split(use: Use) -> Any:
    axis = attribute_of(use.node, "axis", 0)
    if all(name in use.shapes for name in use.node.output):
        return [use.shapes[name][axis] for name in use.node.output]
    return [len(part) for part in np.array_split(range(use.extent()), use.entries)]


def _axes_not_in(longer: Shape, shorter: Shape) -> list[int]:
    rest, axes = list(shorter), []
    for axis, size in enumerate(longer):
        if rest and rest[0] == size:
            rest.pop(0)
        else:
            axes.append(axis)
    return axes


def _squeeze(use: Use) -> Any:
    if use.result is not None:
        return _axes_not_in(use.data, use.result)
    return [axis for axis, size in enumerate(use.data) if size == 1][: use.entries]


def _unsqueeze(use: Use) -> Any:
    return _axes_not_in(use.result, use.data) if use.result else range(use.entries)


def _changed_axes(use: Use) -> list[int]:
    """Returns an axis for each of the operand's entries, first those where result and data differ."""
    result = use.data if use.result is None else use.result
    if len(result) != len(use.data):
        return _axes_not_in(use.data, result)
    axes = range(len(result))[:: -1 if use.varied else 1]
    return sorted(sorted(axes, key=lambda axis: result[axis] == use.data[axis])[: use.entries])


def _axes(use: Use) -> list[int]:
    return [axis - len(use.data) if use.may_be_negative else axis for axis in _changed_axes(use)]


def _indices(use: Use) -> Span:
    return Span(-use.extent(), 0) if use.may_be_negative else Span(0, use.extent())


def _slice_starts(use: Use) -> Any:
    if not use.varied or use.result is None:
        return 0
    return [use.data[axis] - use.result[axis] for axis in _axes_given_at(use, 3)]


def _axes_given_at(use: Use, position: int) -> list[int]:
    return _changed_axes(use) if any(use.node.input[position : position + 1]) else list(range(use.entries))


def _slice_ends(use: Use) -> Any:
    sizes = use.data if use.varied else use.result or use.data
    return [sizes[axis] for axis in _axes_given_at(use, 3)]


def _pads(use: Use) -> Any:
    growth = np.subtract(use.result, use.data) if use.result else np.zeros(len(use.data), int)
    if use.entries != 2 * len(growth):
        growth = growth[_changed_axes(use._replace(position=3))]
    return [*(growth // 2), *(growth - growth // 2)]


def _top_k(use: Use) -> Any:
    return use.result[attribute_of(use.node, "axis", -1)] if use.result else min(2, use.extent(-1))


def _distinct_along_axis(use: Use) -> Any:
    # With a repeated index, the result of a scatter is undefined.
    along = np.indices(use.own)[attribute_of(use.node, "axis", 0)] % use.extent()
    return (0 if use.may_be_negative else use.extent()) - 1 - along if use.varied else along


def _distinct_coordinates(use: Use) -> Any:
    space = use.data[attribute_of(use.node, "batch_dims", 0) :][: use.own[-1]]
    places = np.arange(math.prod(use.own[:-1]))
    return np.stack(
        np.unravel_index((-1 - places if use.varied else places) % math.prod(space), space), axis=-1
    )


def _one_hot_depth(use: Use) -> Any:
    return use.result[attribute_of(use.node, "axis", -1)] if use.result else 5


def _range_limit(use: Use) -> Any:
    return use.result[0] if use.result else 4


_POSITIVE, _UNIT = Span(0.5, 4), Span(-0.9, 0.9)
_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")

Rule: TypeAlias = Span | int | Callable[[Use], Any]
# Operands that steer an operator: other values may be refused, or change the shape of the result.
_STEERING: dict[str, dict[int, Rule]] = {
    "Gather": {1: _indices},
    "GatherElements": {1: _indices},
    "GatherND": {1: _distinct_coordinates},
    "Scatter": {1: _distinct_along_axis},
    "ScatterElements": {1: _distinct_along_axis},
    "ScatterND": {1: _distinct_coordinates},
    "Reshape": {1: _reshape},
    "Expand": {1: _expand},
    "Tile": {1: _ratios},
    "ConstantOfShape": {0: lambda use: use.result or 2},
    "Split": {1: _split},
    "Squeeze": {1: _squeeze},
    "Unsqueeze": {1: _unsqueeze},
    "Slice": {1: _slice_starts, 2: _slice_ends, 3: _axes, 4: 1},
    "Pad": {1: _pads, 3: _changed_axes},
    "TopK": {1: _top_k},
    "CumSum": {1: lambda use: len(use.data) - 1 if use.varied else 0},
    "Upsample": {1: _ratios},
    "Resize": {
        1: lambda use: _ratios(use) if len(use.node.input) == 2 else np.repeat([0, 1], use.entries // 2),
        2: _ratios,
        3: lambda use: np.array(use.result or use.data)[_resized_axes(use)],
    },
    "Range": {0: 0, 1: _range_limit, 2: 1},
    "OneHot": {0: Span(0, 2), 1: _one_hot_depth},
    "Dropout": {1: Span(0.1, 0.5), 2: 0},
    "ReverseSequence": {1: lambda use: Span(1, use.data[attribute_of(use.node, "time_axis", 0)] + 1)},
    "NegativeLogLikelihoodLoss": {1: lambda use: Span(0, use.data[1])},
    "SoftmaxCrossEntropyLoss": {1: lambda use: Span(0, use.data[1])},
    "RoiAlign": {2: 0},
    **{
        name: {4: lambda use: use.data[attribute_of(use.node, "layout", 0)]}
        for name in ("RNN", "GRU", "LSTM")
    },
    **{f"Reduce{name}": {1: _axes} for name in _REDUCTIONS},
}
# Operands with a mathematical domain.
_DOMAINS: dict[str, dict[int, Rule]] = {
    **{name: {0: _POSITIVE} for name in ("Log", "Sqrt", "Reciprocal", "ReduceLogSum")},
    **{name: {0: _UNIT} for name in ("Asin", "Acos", "Atanh")},
    **{name: {1: _POSITIVE} for name in ("Div", "Mod", "QuantizeLinear", "DequantizeLinear")},
    **{name: {1: _POSITIVE, 4: _POSITIVE, 6: _POSITIVE} for name in ("QLinearConv", "QLinearMatMul")},
    "Acosh": {0: Span(1.1, 4)},
    "Pow": {0: _POSITIVE, 1: Span(0.5, 3)},
    "BatchNormalization": {4: _POSITIVE},
    "Clip": {1: Span(-0.75, 0.25), 2: Span(0.25, 3)},
}
_STEERED_BY_DATA = {
    *("Gather", "GatherElements", "GatherND", "Scatter", "ScatterElements", "ScatterND", "RoiAlign"),
    *("ReverseSequence", "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss", "RNN", "GRU", "LSTM"),
}
_OTHER_SETTINGS = {
    **dict.fromkeys(("Clip", "Pad", "QuantizeLinear", "DequantizeLinear", "OneHot", "DFT"), (1, 2)),
    **dict.fromkeys(("Trilu", "SplitToSequence", "SequenceAt", "CenterCropPad", "AffineGrid"), (1,)),
    "NonMaxSuppression": (2, 3, 4),
    "MaxUnpool": (2,),
}


def steers(node: onnx.NodeProto, position: int) -> bool:
    return position in _STEERING.get(node.op_type, ())


def settings_of(node: onnx.NodeProto) -> set[str]:
    """Returns the operands that configure the operator, as an axis does. Token ids are data instead."""
    if node.op_type in _STEERED_BY_DATA:
        return set()
    positions = {*_OTHER_SETTINGS.get(node.op_type, ()), *_STEERING.get(node.op_type, ())}
    if node.op_type == "OneHot":
        positions.remove(0)
    return {name for position, name in enumerate(node.input) if position in positions}


def allowed(use: Use) -> Any:
    """Returns a Span, the very values to use, or None where any will do or the shapes do not tell."""
    rule = (_STEERING.get(use.node.op_type, {}) | _DOMAINS.get(use.node.op_type, {})).get(use.position)
    try:
        return rule(use) if callable(rule) else rule
    except (LookupError, ValueError, TypeError, ArithmeticError):
        return None
