"""This module computes integer reductions and powers with Python's integers, which are exact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.onnx_tools.steps import Step

REDUCTIONS = ("ReduceSum", "ReduceL1", "ReduceSumSquare", "ReduceProd", "ReduceMean")
# A float64 holds every integer up to here.
_EXACT_IN_FLOAT64 = 2**53


def reduced_axes(step: Step) -> tuple[int, ...]:
    given = step.attribute("axes", step.operand(1))
    axes = () if given is None else tuple(map(int, np.ravel(given)))
    return axes if axes or step.attribute("noop_with_empty_axes") else tuple(range(step.operand(0).ndim))


def reduce_with(step: Step, function: np.ufunc, array: NDArray[Any]) -> NDArray[Any]:
    """Reduces the array over the axes of this Reduce node."""
    keepdims = bool(step.attribute("keepdims", 1))
    return np.asarray(function.reduce(array, reduced_axes(step), keepdims=keepdims), array.dtype)


def is_large(step: Step) -> bool:
    """Whether the step is on integers, and may overflow their type or round in a float64."""
    data, exponent = step.operand(0), step.operand(1)
    if data.dtype.kind not in "iu" or (step.operator == "Pow" and exponent.dtype.kind not in "iu"):
        return False
    sizes = np.abs(data.astype(float))
    if step.operator == "Pow":
        bound = sizes**exponent
    elif step.operator == "ReduceProd":
        bound = reduce_with(step, np.multiply, np.maximum(sizes, 1))
    else:
        bound = reduce_with(
            step, np.add, sizes**2 if step.operator in ("ReduceSumSquare", "ReduceL2") else sizes
        )
    return bool(np.any(bound >= min(_EXACT_IN_FLOAT64, np.iinfo(data.dtype).max)))


def overflows(step: Step) -> NDArray[np.bool_]:
    """Returns where the result, or the sum that a mean or norm is taken from, does not fit the type."""
    limits, total = np.iinfo(step.operand(0).dtype), _unbounded(step)
    return np.asarray((total < limits.min) | (total > limits.max), bool)


def exact_result(step: Step) -> list[NDArray[Any]]:
    """Returns the result, with zero where it overflows."""
    data, total = step.operand(0), np.where(overflows(step), 0, _unbounded(step))
    result = total.astype(data.dtype)
    if step.operator == "ReduceMean":
        # ONNX's integer division rounds toward zero.
        count = data.size // result.size
        result = (result - np.fmod(result, count)) // count
    return [np.asarray(result)]


def _unbounded(step: Step) -> NDArray[Any]:
    data = step.operand(0).astype(object)
    if step.operator == "Pow":
        # Past 64 every base but -1, 0 and 1 overflows, and for those only the exponent's parity counts.
        exponent = step.operand(1)
        capped = np.where((exponent > 64) | (exponent < 0), 64 + exponent % 2, exponent)
        return np.asarray(data ** capped.astype(object), object)
    if step.operator == "ReduceProd":
        return reduce_with(step, np.multiply, data)
    terms = {"ReduceL1": abs(data), "ReduceSumSquare": data * data, "ReduceL2": data * data}
    return reduce_with(step, np.add, np.asarray(terms.get(step.operator, data), object))
