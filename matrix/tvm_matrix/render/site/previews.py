"""Shows the start of each output in a line of text."""

import base64
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tvm_matrix.model import Observation, Value
from tvm_matrix.values import numpy_dtype

_OUTPUTS = 6
_ITEMS = 8
# Enough base64 for that many items of the widest dtype.
_PREFIX = 4 * math.ceil(_ITEMS * 16 / 3)


def previews_of(observation: Observation) -> dict[str, str]:
    values = {"actual": observation.outputs, "reference": observation.reference}
    return observation.previews | {name: preview(one) or "" for name, one in values.items() if one}


def preview(values: Sequence[Value] | None) -> str | None:
    if values is None:
        return None
    shown = [_value(value) for value in values[:_OUTPUTS]]
    if values[_OUTPUTS:]:
        shown.append(f"and {len(values) - _OUTPUTS} more")
    return "\n".join(shown)


def _value(value: Value) -> str:
    if isinstance(value, tuple):
        return f"a sequence of {len(value)}"
    return "nothing" if value is None else _tensor(value.dtype, value.shape, value.data[:_PREFIX])


@lru_cache(maxsize=256)
def _tensor(dtype: str, shape: tuple[int, ...], prefix: str) -> str:
    outline, size = f"{dtype}{list(shape)}", math.prod(shape)
    try:
        items = np.frombuffer(base64.b64decode(prefix), numpy_dtype(dtype), count=min(size, _ITEMS))
    except (ValueError, TypeError):
        # Strings, or damaged data, which the cell's verdict already reports.
        return outline
    return f"{outline}: {', '.join(map(str, items))}{', …' if size > _ITEMS else ''}"
