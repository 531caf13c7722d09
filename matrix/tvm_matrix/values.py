"""Converts between numpy arrays and the tensors that are stored and sent."""

import base64
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.model import Tensor, Value


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "string":
        return np.dtype(object)
    if not name.isidentifier():
        raise TypeError(f"data type '{name}' not understood")
    if name in np.sctypeDict:
        return np.dtype(name)
    # Late, because its import takes a second.
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, name, name))


def to_tensor(array: NDArray[Any]) -> Tensor:
    if array.dtype.kind in "OUS":
        texts = [item.decode() if isinstance(item, bytes) else str(item) for item in array.flat]
        dtype, data = "string", json.dumps(texts).encode()
    else:
        dtype, data = array.dtype.name, array.astype(array.dtype.newbyteorder("="), copy=False).tobytes()
    return Tensor(dtype=dtype, shape=array.shape, data=base64.b64encode(data).decode())


def to_array(tensor: Tensor) -> NDArray[Any]:
    data = base64.b64decode(tensor.data)
    if tensor.dtype == "string":
        return np.array(json.loads(data), dtype=object).reshape(tensor.shape)
    return np.frombuffer(data, numpy_dtype(tensor.dtype)).reshape(tensor.shape)


def to_value(plain: Any) -> Value:
    """A list or tuple is a sequence, and None an empty optional."""
    if plain is None:
        return None
    if isinstance(plain, list | tuple):
        return tuple(to_value(item) for item in plain)
    return to_tensor(np.asarray(plain))


def from_value(value: Value) -> Any:
    if isinstance(value, tuple):
        return [from_value(item) for item in value]
    return None if value is None else to_array(value)
