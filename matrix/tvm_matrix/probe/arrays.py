"""Moves values between the wire, numpy and TVM."""

from __future__ import annotations

import base64
import json
import numbers
from typing import Any

import numpy as np
import tvm

from .protocol import Input
from .stages import NoVerdict, OldPackage

# Past this only dtype and shape are sent, which is enough to show that a runaway output is wrong.
MAX_TENSOR_BYTES = 256 * 2**20
_OLD_DTYPE_NAMES = {"e4m3_float8": "float8_e4m3fn", "e5m2_float8": "float8_e5m2"}


class BFloat16(np.ndarray):
    """The bits of bfloat16 values as uint16, which is how releases from 0.8 on take them."""


def decode_inputs(inputs: list[Input]) -> dict[str, Any]:
    return {entry["name"]: decode(entry["value"]) for entry in inputs}


def decode(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, list):
        return tuple(decode(item) for item in value)
    data, dtype, shape = base64.b64decode(value["data"]), value["dtype"], value["shape"]
    if dtype == "string":
        return np.array(json.loads(data), dtype=object).reshape(shape)
    if dtype == "bfloat16":
        return np.frombuffer(data, "uint16").reshape(shape).copy().view(BFloat16)
    return np.frombuffer(data, _numpy_dtype(dtype)).reshape(shape).copy()


def _numpy_dtype(name: str) -> Any:
    try:
        return np.dtype(name)
    except TypeError:
        pass
    try:
        import ml_dtypes

        return getattr(ml_dtypes, name)
    except (ImportError, AttributeError):
        raise OldPackage(f"This build's numpy has no {name} type.") from None


def to_tvm(value: Any, device: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, tuple):
        return tuple(to_tvm(item, device) for item in value)
    modern = hasattr(tvm.runtime, "tensor")
    if isinstance(value, BFloat16):
        empty = tvm.runtime.empty if modern else tvm.nd.empty
        return empty(value.shape, "bfloat16", device).copyfrom(value.view(np.ndarray))
    return (tvm.runtime.tensor if modern else tvm.nd.array)(value, device)


def encode_outputs(outputs: Any, count: int | None) -> list[Any]:
    """Returns one value for each output. If only one is declared, a tuple is an ONNX sequence."""
    encoded = encode(outputs)
    return encoded if isinstance(encoded, list) and count != 1 else [encoded]


def encode(value: Any) -> Any:
    return _encode_read(read_output(value))


def read_output(value: Any) -> Any:
    """Turns what TVM returned into None, a numpy array with the name of its dtype, or a list of those."""
    if value is None:
        return None
    # Asked of the type, because old TVM objects raise their own error for an attribute that they lack.
    kind = type(value)
    if hasattr(kind, "numpy") or hasattr(kind, "asnumpy"):
        array = value.numpy() if hasattr(kind, "numpy") else value.asnumpy()
        return array, _OLD_DTYPE_NAMES.get(str(value.dtype), str(value.dtype))
    if isinstance(value, (np.ndarray, np.generic, numbers.Number)):
        array = np.asarray(value)
        return array, "bfloat16" if isinstance(value, BFloat16) else array.dtype.name
    if kind.__name__ in ("Shape", "ShapeTuple"):
        return np.array([int(size) for size in value], "int64"), "int64"
    if isinstance(value, str):
        return np.array(str(value), dtype=object), "string"
    if hasattr(kind, "__len__") and hasattr(kind, "__getitem__"):
        return [read_output(value[index]) for index in range(len(value))]
    raise NoVerdict(f"The probe cannot read an output of type {kind.__name__}.")


def _encode_read(read: Any) -> Any:
    if isinstance(read, list):
        return [_encode_read(item) for item in read]
    return read and _encode_array(*read)


def _encode_array(array: Any, dtype: str) -> dict[str, Any]:
    if array.dtype.kind in "OU":
        dtype, data = "string", json.dumps([str(item) for item in array.flat]).encode()
    else:
        data = array.tobytes() if array.nbytes <= MAX_TENSOR_BYTES else b""
    return {"dtype": dtype, "shape": list(array.shape), "data": base64.b64encode(data).decode()}
