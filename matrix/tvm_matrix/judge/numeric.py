"""This module compares outputs: by structure, dtype and shape first, and then by their values."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.model import Mismatch, Noise, Tensor, Value
from tvm_matrix.values import to_array

_SHOWN = 8
EPSILON = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23, "float64": 2.0**-52}
# Up to this many units in the last place, a mismatch is called rounding.
_ROUNDING_UNITS = 8
# What the probe fills new memory with.
_POISON = 0x7B


class Tolerance(NamedTuple):
    rtol: float
    atol: float
    # Allowed on top of those, to integers too.
    noise: Noise | None = None


# Takes an output's number and its expected array.
ToleranceOf: TypeAlias = Callable[[int, NDArray[Any]], Tolerance]


def first_mismatch(
    expected: Sequence[Value], actual: Sequence[Value], rtol: float, atol: float
) -> Mismatch | None:
    return next(mismatches(expected, actual, lambda *_: Tolerance(rtol, atol)), None)


def mismatches(
    expected: Sequence[Value], actual: Sequence[Value], tolerance_of: ToleranceOf
) -> Iterator[Mismatch]:
    if len(expected) != len(actual):
        missing = f", so output {len(actual)} is missing" if len(actual) < len(expected) else ""
        yield Mismatch(
            aspect="count",
            output=min(len(expected), len(actual)),
            summary=f"count: {len(actual)} outputs where {len(expected)} outputs were expected{missing}",
            expected=", ".join(map(_outline, expected[:_SHOWN])),
            actual=", ".join(map(_outline, actual[:_SHOWN])),
        )
        return
    for index, (wanted, got) in enumerate(zip(expected, actual, strict=True)):
        yield from differences(index, wanted, got, tolerance_of)


def differences(index: int, wanted: Value, got: Value, tolerance_of: ToleranceOf) -> Iterator[Mismatch]:
    if wanted == got:
        return
    if isinstance(wanted, tuple) and isinstance(got, tuple) and len(wanted) == len(got):
        for pair in zip(wanted, got, strict=True):
            yield from differences(index, *pair, tolerance_of)
        return
    if not isinstance(wanted, Tensor) or not isinstance(got, Tensor):
        aspect = "structure"
    elif wanted.dtype != got.dtype:
        aspect = "dtype"
    elif wanted.shape != got.shape:
        aspect = "shape"
    else:
        array = to_array(wanted)
        yield from _values_differ(index, array, to_array(got), tolerance_of(index, array))
        return
    summary = f"{aspect} of output {index}: {_outline(got)} where {_outline(wanted)} was expected"
    yield Mismatch(
        output=index, aspect=aspect, summary=summary, expected=_outline(wanted), actual=_outline(got)
    )


def is_float(array: NDArray[Any]) -> bool:
    return "float" in array.dtype.name or array.dtype.kind == "c"


def magnitudes(array: NDArray[Any]) -> NDArray[np.float64]:
    """Returns absolute values, with zero for NaN and infinities, which say nothing of scale."""
    with np.errstate(all="ignore"):
        sizes = np.abs(array.astype(np.complex128 if array.dtype.kind == "c" else np.float64))
    return np.where(np.isfinite(sizes), sizes, 0.0)


def errors(wanted: NDArray[Any], got: NDArray[Any]) -> NDArray[np.float64]:
    """Returns how far each value is off, which is infinite where only one of the two is finite."""
    if wanted.dtype.kind == "O":
        return np.where(wanted == got, 0.0, np.inf)
    if wanted.dtype.kind == "b":
        # By their bytes, or memory that was never written would be true.
        return np.asarray(wanted.view(np.uint8) != got.view(np.uint8), np.float64)
    if wanted.dtype.kind in "iu":
        return _distances(wanted, got).astype(np.float64)
    with np.errstate(all="ignore"):
        wide = np.complex128 if wanted.dtype.kind == "c" else np.float64
        first, second = wanted.astype(wide), got.astype(wide)
        distance = np.abs(first - second)
        same = (first == second) | (np.isnan(first) & np.isnan(second))
        return np.where(same, 0.0, np.where(np.isnan(distance), np.inf, distance))


def _distances(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.uint64]:
    """Subtracts integers exactly. A float64 cannot tell large ones apart, and their own type may overflow."""
    larger, smaller = (np.asarray(pick(first, second)).astype(np.uint64) for pick in (np.maximum, np.minimum))
    return np.asarray(np.subtract(larger, smaller))


def largest_error_text(wanted: NDArray[Any], got: NDArray[Any]) -> str:
    if wanted.dtype.kind in "iu":
        return str(_distances(wanted, got).max())
    return f"{errors(wanted, got).max():.2g}"


def _values_differ(
    index: int, wanted: NDArray[Any], got: NDArray[Any], tolerance: Tolerance
) -> Iterator[Mismatch]:
    off = excess = errors(wanted, got)
    if is_float(wanted):
        excess = np.maximum(off - tolerance.atol - tolerance.rtol * magnitudes(wanted), 0)
    noise = tolerance.noise
    if not excess.any() or (noise and excess.max() <= noise.largest and excess.mean() <= noise.mean):
        return
    beyond = noise is not None and excess.max() > noise.largest
    differing = np.flatnonzero(excess > (noise.largest if noise and beyond else 0))
    first, largest = int(differing[0]), float(off.max())
    place = [int(axis) for axis in np.unravel_index(first, wanted.shape)]
    aspect = "rounding" if _is_rounding(wanted, off) else "values"
    summary = (
        f"{aspect} of output {index}: {differing.size} of {wanted.size} differ; at {place}, "
        f"{got.flat[first]!s} where {wanted.flat[first]!s} was expected"
    )
    if got.dtype.kind != "O" and got.itemsize > 1 and set(got.flat[first].tobytes()) == {_POISON}:
        summary += "; that is what new memory is filled with, so the value was never written"
    elif np.isfinite(largest) and wanted.dtype.kind != "b":
        summary += f"; the largest error is {largest_error_text(wanted, got)}"
    yield Mismatch(
        output=index,
        aspect=aspect,
        summary=summary,
        expected=_excerpt(wanted, first),
        actual=_excerpt(got, first),
        largest_error=largest if np.isfinite(largest) else None,
    )


def _is_rounding(wanted: NDArray[Any], off: NDArray[np.float64]) -> bool:
    """Small results often come from terms of about 1, as in log(1 + x), and inherit their rounding."""
    if wanted.dtype.name not in EPSILON:
        return False
    sizes = magnitudes(wanted)
    return bool(np.all(off <= _ROUNDING_UNITS * EPSILON[wanted.dtype.name] * (sizes + min(sizes.max(), 1))))


def _excerpt(array: NDArray[Any], around: int) -> str:
    start = max(0, min(around - 2, array.size - _SHOWN))
    items = ", ".join(str(item) for item in array.flat[start : start + _SHOWN])
    return f"[{'…, ' if start else ''}{items}{', …' if start + _SHOWN < array.size else ''}]"


def _outline(value: Value) -> str:
    if isinstance(value, tuple):
        return f"a sequence of {len(value)}"
    return "nothing" if value is None else f"{value.dtype}{list(value.shape)}"
