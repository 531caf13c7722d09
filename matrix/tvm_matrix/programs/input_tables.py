"""This module reads a case's `[inputs]` tables. Each holds an array, names a file or asks for one."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.onnx_tools.inputs import random_array
from tvm_matrix.onnx_tools.tensor_checks import check_input_size
from tvm_matrix.programs.case_file import InputTable
from tvm_matrix.values import numpy_dtype

_COMMON_DTYPES = (
    "float32",
    "float64",
    "float16",
    "bfloat16",
    "int64",
    "int32",
    "int8",
    "uint8",
    "bool",
    "string",
)


def make_input(
    name: str, table: InputTable, folder: Path, dtype: str = "float32", shape: tuple[int, ...] | None = None
) -> NDArray[Any]:
    """`dtype` and `shape` are what the model declares, and the table overrides them."""
    try:
        return _make(name, table, folder, (table.dtype or dtype).lower(), shape)
    except (ValueError, TypeError, OverflowError, OSError, EOFError) as error:
        raise BadInput(f"input '{name}': {error}") from error


def _make(
    name: str, table: InputTable, folder: Path, dtype_name: str, declared: tuple[int, ...] | None
) -> NDArray[Any]:
    try:
        dtype = numpy_dtype(dtype_name)
    except TypeError:
        raise ValueError(f"unknown dtype '{dtype_name}'. {suggest(dtype_name, _COMMON_DTYPES)}") from None
    if table.file is not None:
        # The cache watches only the case's own folder.
        if table.file.is_absolute() or ".." in table.file.parts:
            raise ValueError(f"{table.file} must lie inside the case's folder")
        array = _load(folder / table.file)
        array = array.astype(dtype) if table.dtype else array
    elif table.data is not None:
        array = np.array(table.data, dtype)
        if dtype.kind in "iub" and not np.array_equal(array, np.array(table.data, object)):
            raise ValueError(f"the data does not fit {dtype_name}")
    else:
        shape = declared if table.shape is None else table.shape
        if shape is None:
            raise ValueError("give its shape, or its data")
        return random_array(name, dtype, shape, table.low, table.high)
    if table.shape is not None:
        return array.reshape(table.shape)
    flat = array.ndim <= 1 and declared is not None and math.prod(declared) == array.size
    return array.reshape(declared) if flat and declared is not None else array


def _load(path: Path) -> NDArray[Any]:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    if not isinstance(mapped, np.ndarray):
        raise ValueError(f"{path.name} is not a .npy file")
    check_input_size(mapped.shape, mapped.dtype)
    # onnxruntime takes an array's bytes as they lie, whatever their order.
    return np.array(mapped, mapped.dtype.newbyteorder("="))
