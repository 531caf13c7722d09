"""This module finds the results that ONNX leaves undefined, and follows them through later nodes."""

import contextlib
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray

from tvm_matrix.judge.exact_operators import SHAPE_FROM_DATA
from tvm_matrix.judge.numeric import is_float
from tvm_matrix.onnx_tools import exact_integers
from tvm_matrix.onnx_tools.allowed_values import steers
from tvm_matrix.onnx_tools.steps import Step

# True where a value is undefined. It broadcasts to the shape of its tensor.
Mask: TypeAlias = NDArray[np.bool_]
_EVERYWHERE: Mask = np.array(True)

_ELEMENTWISE = frozenset({
    "Abs", "Acos", "Acosh", "Add", "And", "Asin", "Asinh", "Atan", "Atanh", "BitShift", "BitwiseAnd",
    "BitwiseNot", "BitwiseOr", "BitwiseXor", "Cast", "Ceil", "Celu", "Clip", "Cos", "Cosh", "Div", "Elu",
    "Equal", "Erf", "Exp", "Floor", "Gelu", "Greater", "GreaterOrEqual", "HardSigmoid", "HardSwish",
    "Identity", "IsInf", "IsNaN", "LeakyRelu", "Less", "LessOrEqual", "Log", "Max", "Mean", "Min", "Mish",
    "Mod", "Mul", "Neg", "Not", "Or", "Pow", "PRelu", "Reciprocal", "Relu", "Round", "Selu", "Shrink",
    "Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Sqrt", "Sub", "Sum", "Tan", "Tanh",
    "ThresholdedRelu", "Xor",
})  # fmt: skip
# These only move or add up the values of the operands at these positions, so they can do that to a mask.
_CARRIES: dict[str, Collection[int]] = {
    **dict.fromkeys(["Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile"], (0,)),
    **dict.fromkeys(["Slice", "Split", "Gather", "GatherElements", "GatherND", "Compress", "Trilu"], (0,)),
    **dict.fromkeys(["DepthToSpace", "SpaceToDepth", "ReverseSequence", "CumSum"], (0,)),
    "Pad": (0, 2),
    "Concat": range(2**31),
}


class Undefined(NamedTuple):
    operators: Collection[str]
    # Completes "ONNX does not define ...".
    what: str
    # Returns the places in the step's results, or anything that is false everywhere.
    places: Callable[[Step], Any]
    # Whether the shape of the results is undefined too.
    shapeless: bool = False
    # Set where an implementation may refuse to go on. It returns a step that every oracle can run.
    made_safe: Callable[[Step, Mask], Step] | None = None


def undefined_in(step: Step) -> list[tuple[Undefined, Mask]]:
    found = ((row, np.asarray(row.places(step), bool)) for row in UNDEFINED if step.operator in row.operators)
    return [(row, mask) for row, mask in found if mask.any()]


def loses_its_shape(step: Step, masks: Mapping[str, Mask]) -> bool:
    """Whether undefined operands decide a shape or an index, so that nothing is known of the results."""
    positions = [at for at, name in enumerate(step.node.input) if name in masks]
    steered = any(steers(step.node, position) for position in positions)
    return bool(positions) and (
        step.operator in SHAPE_FROM_DATA or (steered and step.operator not in _ELEMENTWISE)
    )


def inherited(step: Step, masks: Mapping[str, Mask]) -> list[Mask]:
    """Returns the places of each result that depend on undefined operands. By default, all do."""
    node, operator = step.node, step.operator
    count = sum(map(bool, node.output))
    own = [masks.get(name, np.array(False)) for name in node.input]
    if masks.keys().isdisjoint(step.values) or operator in ("Shape", "Size"):
        return [np.array(False)] * count
    if operator in _ELEMENTWISE:
        return [np.asarray(np.any(np.broadcast_arrays(*own), axis=0))]
    if operator in ("CastLike", "Where"):
        return [own[0] if operator == "CastLike" else own[0] | np.where(step.operand(0), own[1], own[2])]
    if operator.startswith("Reduce"):
        return [exact_integers.reduce_with(step, np.logical_or, own[0])]
    carried = _CARRIES.get(operator, ())
    if all(at in carried for at, name in enumerate(node.input) if name in masks) and carried:
        flags = {
            at: np.broadcast_to(own[at], step.operand(at).shape).astype(np.float32)
            for at, name in enumerate(node.input)
            if name and at in carried
        }
        if moved := step.with_operands(flags).by_onnxruntime():
            return [np.asarray(result != 0) for result in moved]
    return [_EVERYWHERE] * count


def _cast_target(step: Step) -> np.dtype[Any]:
    if step.operator == "CastLike":
        return np.asarray(step.operand(1)).dtype
    to = step.attribute("to")
    # Before opset 6, the type was given by its name.
    code = onnx.TensorProto.DataType.Value(to.decode()) if isinstance(to, bytes) else to
    return onnx.helper.tensor_dtype_to_np_dtype(code)


def _float_out_of_range(step: Step) -> Any:
    integer = re.fullmatch(r"(u?)int(\d+)", _cast_target(step).name)
    if not integer or not is_float(step.operand(0)):
        return False
    whole, span = np.trunc(step.operand(0).astype(float)), 2.0 ** int(integer[2])
    low = 0 if integer[1] else -span / 2
    return ~((low <= whole) & (whole < low + span))


def _not_a_numeral(step: Step) -> Any:
    texts, target = step.operand(0), _cast_target(step)
    if texts.dtype.kind not in "OU" or target.kind == "O":
        return False

    def is_numeral(text: str) -> bool:
        with contextlib.suppress(ValueError):
            (int if "int" in target.name else float)(text)
            return True
        return False

    return ~np.vectorize(is_numeral, [bool])(texts)


def _division_without_result(step: Step) -> Any:
    dividend, divisor = step.operand(0), step.operand(1)
    if dividend.dtype.kind not in "iu" or (step.opset < 7 and step.attribute("axis") is not None):
        return False
    return (divisor == 0) | ((dividend == np.iinfo(dividend.dtype).min) & (divisor == -1))


def _written_twice(step: Step) -> Any:
    if step.attribute("reduction", b"none") != b"none":
        return False
    data, indices = step.operand(0), step.operand(1)
    writes = np.zeros(data.shape, np.int64)
    if step.operator == "ScatterND":
        np.add.at(writes, tuple(np.moveaxis(indices, -1, 0)), 1)
    else:
        places = list(np.indices(indices.shape))
        places[step.attribute("axis", 0)] = indices
        np.add.at(writes, tuple(places), 1)
    return writes > 1


def _repeats_an_axis(step: Step) -> bool:
    given = step.attribute("axes", step.operand(3) if step.operator in ("Slice", "Pad") else None)
    axes = [] if given is None else [int(axis) % step.operand(0).ndim for axis in given]
    return len(set(axes)) < len(axes)


def _picks_past_the_end(step: Step) -> bool:
    data, axis = step.operand(0), step.attribute("axis")
    return bool(step.operand(1).size > (data.size if axis is None else data.shape[axis]))


def _batches_differ(step: Step) -> bool:
    count = step.attribute("batch_dims", 0)
    return bool(step.operand(0).shape[:count] != step.operand(1).shape[:count])


def _is_on_integers(step: Step) -> bool:
    return bool(step.operand(0).dtype.kind in "iu")


def _orders_nan(step: Step) -> bool:
    ordered = step.operand(1 if step.operator == "NonMaxSuppression" else 0)
    return is_float(ordered) and bool(np.isnan(ordered.astype(complex)).any())


def _reduces_nothing(step: Step) -> bool:
    return any(step.operand(0).shape[axis] == 0 for axis in exact_integers.reduced_axes(step))


def _with_operand(position: int, harmless: Any) -> Callable[[Step, Mask], Step]:
    def made_safe(step: Step, mask: Mask) -> Step:
        operand = step.operand(position)
        return step.with_operands({position: np.where(mask, harmless, operand).astype(operand.dtype)})

    return made_safe


_CASTS = ("Cast", "CastLike")

UNDEFINED = (
    Undefined(_CASTS, "a cast to an integer of a float that is NaN or out of range", _float_out_of_range),
    Undefined(
        _CASTS,
        "a cast of a negative number to float8e8m0",
        lambda step: "e8m0" in _cast_target(step).name and np.signbit(step.operand(0).astype(float)),
    ),
    Undefined(
        _CASTS, "a cast of a string that is no such number", _not_a_numeral, made_safe=_with_operand(0, "0")
    ),
    Undefined(
        ["QuantizeLinear"],
        "the integer to which NaN is quantised",
        lambda step: (
            onnx.TensorProto.DataType.Name(step.inferred[0].tensor_type.elem_type).count("INT")
            and np.isnan(step.operand(0).astype(float))
        ),
    ),
    Undefined(
        ["Div", "Mod"],
        "an integer division by zero, or one that overflows",
        _division_without_result,
        made_safe=_with_operand(1, 1),
    ),
    Undefined(
        ["Pow"],
        "a power of an integer that is a fraction",
        lambda step: _is_on_integers(step) and (step.operand(1) < 0) & (np.abs(step.operand(0)) != 1),
    ),
    Undefined(
        [*exact_integers.REDUCTIONS, "ReduceL2", "Pow"],
        "an integer reduction or power that overflows",
        lambda step: exact_integers.is_large(step) and exact_integers.overflows(step),
    ),
    Undefined(
        ["BitShift"],
        "a shift by the type's width or more, before opset 28",
        lambda step: step.opset < 28 and step.operand(1) >= 8 * step.operand(0).itemsize,
    ),
    Undefined(["Scatter", "ScatterElements", "ScatterND"], "a scatter to one place twice", _written_twice),
    Undefined(["TopK"], "the order of TopK with sorted=0", lambda step: step.attribute("sorted") == 0),
    Undefined(["TopK", "Hardmax"], "the place of NaN in an order", _orders_nan),
    Undefined(["Unique", "NonMaxSuppression"], "the place of NaN in an order", _orders_nan, shapeless=True),
    Undefined(["Compress"], "a condition that is longer than its axis", _picks_past_the_end, shapeless=True),
    Undefined(["GatherND"], "batch dimensions that differ", _batches_differ, shapeless=True),
    Undefined(["ReduceMean"], "the mean of no values", _reduces_nothing),
    Undefined(
        ["ReduceLogSum", "ReduceLogSumExp"],
        "the integer logarithm of a sum of no values",
        lambda step: _is_on_integers(step) and _reduces_nothing(step),
    ),
    Undefined(
        ["Slice", "Pad", "Resize", "CenterCropPad"],
        "an axis that is repeated",
        _repeats_an_axis,
        shapeless=True,
    ),
)
