"""An operand describes one input of a call. Its values are drawn only when the model is built."""

import math
import random
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tvm_matrix.values import numpy_dtype

Domain: TypeAlias = Literal["any", "positive", "nonzero", "unit", "above-one", "sizes"]
Source: TypeAlias = Literal["fed", "constant", "shape"]

# The range of floats, and that of integers. A divisor avoids -1, by which the lowest integer has no quotient.
_RANGES: dict[Domain, tuple[tuple[float, float], tuple[int, int]]] = {
    "any": ((-3, 3), (-7, 7)),
    "positive": ((0.125, 3), (1, 7)),
    "nonzero": ((0.25, 3), (2, 7)),
    "unit": ((-0.875, 0.875), (-1, 1)),
    "above-one": ((1.125, 4), (2, 7)),
    "sizes": ((2, 4), (2, 4)),
}
# Zeros, ties of rounding, and sizes at which a naive formula overflows.
_EDGES = (0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-3, 20.0, -20.0, 100.0, -100.0)
SPECIAL_FLOATS = {"nan": math.nan, "inf": math.inf, "minus-inf": -math.inf, "hundred": 100.0}
SPECIAL_INTEGERS = ("int-max", "int-min")


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    source: Source
    # Values that are not given are drawn from the domain.
    given: tuple[Any, ...] | None = None
    domain: Domain = "any"
    # The type that it has unless a feature chooses another. None leaves that to the schema.
    dtype: str | None = None
    # A special value, and the flat positions that hold it.
    special: tuple[str, tuple[int, ...]] | None = None
    # A setting, such as an axis or a shape, keeps its own dimensions fixed even when it is fed.
    is_setting: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def data(*shape: int, domain: Domain = "any", dtype: str | None = None) -> Operand:
    """Data is fed at run time."""
    return Operand(shape, "fed", domain=domain, dtype=dtype)


def weight(*shape: int, domain: Domain = "unit", dtype: str | None = None) -> Operand:
    """A weight is a constant."""
    return Operand(shape, "constant", domain=domain, dtype=dtype)


def setting(values: Any, dtype: str | None = None) -> Operand:
    """A setting is a constant with these values. An old opset may take it as an attribute."""
    array = np.asarray(values)
    return Operand(array.shape, "constant", tuple(array.ravel().tolist()), dtype=dtype, is_setting=True)


def fed(values: Any, dtype: str | None = None) -> Operand:
    """These values are fed at run time."""
    array = np.asarray(values)
    return Operand(array.shape, "fed", tuple(array.ravel().tolist()), dtype=dtype)


def is_real(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def fits_in(operand: Operand, dtype: str) -> bool:
    """Whether the type holds the operand's given values, so that they still mean what the rule meant."""
    if not operand.given or dtype in ("bool", "string", "float32", "float64") or "complex" in dtype:
        return True
    if is_real(dtype):
        largest = float(ml_dtypes.finfo(numpy_dtype(dtype)).max)  # type: ignore[no-untyped-call]
        return all(abs(value) <= largest or math.isinf(value) for value in operand.given)
    limits = ml_dtypes.iinfo(numpy_dtype(dtype))  # type: ignore[no-untyped-call]
    return all(limits.min <= value <= limits.max and value == int(value) for value in operand.given)


def array_of(operand: Operand, dtype: str, seed: str) -> NDArray[Any]:
    """Python promises the same stream of `random()` in every version, so a seed always means these values."""
    values = list(operand.given) if operand.given is not None else _drawn(operand, dtype, random.Random(seed))
    name, positions = operand.special or ("", ())
    for at in positions:
        values[at] = _special(name, dtype, at)
    if dtype == "string":
        return np.array([str(value) for value in values], object).reshape(operand.shape)
    if "complex" in dtype:
        values = [complex(value, 1 - value) for value in values]
    exact = np.array(values, dtype if dtype in ("int64", "uint64") else None)
    return exact.astype(numpy_dtype(dtype)).reshape(operand.shape)


def is_within(domain: Domain, array: NDArray[Any]) -> bool:
    """Whether an operator that needs this domain can take the array."""
    if domain in ("any", "sizes"):
        return True
    (low, high), _ = _RANGES[domain]
    values = abs(array.astype(float)) if domain == "nonzero" else array.astype(float)
    return bool(np.all(values >= low) and (domain != "unit" or np.all(values <= high)))


def _drawn(operand: Operand, dtype: str, stream: random.Random) -> list[Any]:
    pool = _pool(operand.domain, dtype)
    values: list[Any] = []
    # The pool is used up before a value repeats, so that a small tensor has no ties.
    while len(values) < operand.size:
        values += sorted(pool, key=lambda _: stream.random())
    return values[: operand.size]


def _pool(domain: Domain, dtype: str) -> list[Any]:
    (low, high), (least, most) = _RANGES[domain]
    pool: list[Any]
    if dtype == "bool":
        return [True] if domain == "sizes" else [False, True]
    if dtype == "float8_e8m0fnu":
        return [0.25, 0.5, 1.0, 2.0, 4.0]
    if is_real(dtype) and domain != "sizes":
        # A short float gets values whose sums and products are exact. A long one gets all of its digits.
        step = 0.0731 if dtype in ("float32", "float64") else 0.125
        pool = [low + step * at for at in range(int((high - low) / step) + 1)]
    else:
        most = min(most, 1) if dtype in ("int2", "uint2") else most
        pool = list(range(max(least, -2) if dtype == "int2" else least, most + 1))
    pool += [-value for value in pool] if domain == "nonzero" else []
    return [value for value in pool if value >= 0 or not dtype.startswith("u")]


def _special(name: str, dtype: str, position: int) -> Any:
    if name == "edges":
        return _EDGES[position % len(_EDGES)]
    if name in SPECIAL_INTEGERS:
        return np.iinfo(dtype).max if name == "int-max" else np.iinfo(dtype).min
    return SPECIAL_FLOATS[name]
