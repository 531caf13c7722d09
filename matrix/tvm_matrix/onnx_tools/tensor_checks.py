"""This module checks a case's inputs against its model, and its outputs against the limit for one tensor."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from tvm_matrix.errors import BadInput
from tvm_matrix.onnx_tools.onnx_models import (
    MAX_SETTING,
    declare_shapes,
    declared_dims,
    declared_dtype,
    fed_inputs,
    with_constants,
)

MAX_TENSOR_BYTES = 256 * 2**20


def check_input_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if math.prod(shape) * dtype.itemsize > MAX_TENSOR_BYTES:
        raise ValueError(f"{list(shape)} is past the limit of {MAX_TENSOR_BYTES >> 20} MiB for one tensor")


def check_inputs(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> None:
    """TVM would be right to refuse inputs that the model does not declare."""
    sizes: dict[str, tuple[int, str]] = {}
    for value in fed_inputs(model):
        name, array = value.name, inputs[value.name]
        dtype = "string" if array.dtype.kind in "OUS" else array.dtype.name
        if dtype != (declared := declared_dtype(value)):
            raise BadInput(
                f"input '{name}' is {dtype}, and the model takes {declared}. "
                f'To convert it, give dtype = "{declared}".'
            )
        if (dims := declared_dims(value.type)) is None:
            continue
        pairs = list(zip(dims, array.shape, strict=False))
        if len(dims) != array.ndim or any(isinstance(dim, int) and dim != size for dim, size in pairs):
            wanted = ", ".join(map(str, dims))
            raise BadInput(
                f"input '{name}' has the shape {list(array.shape)}, and the model takes [{wanted}]"
            )
        for dim, size in pairs:
            if isinstance(dim, str) and dim.isidentifier():
                first, owner = sizes.setdefault(dim, (size, name))
                if first != size:
                    raise BadInput(f"dimension '{dim}' is {first} in input '{owner}', and {size} in '{name}'")


def check_foreseen_outputs(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> None:
    """Refuses before any memory is spent, where the sizes follow from the inputs."""
    small = {name: a for name, a in inputs.items() if a.size <= MAX_SETTING and a.dtype.kind in "if"}
    fixed = with_constants(model, small)
    declare_shapes(fixed, inputs)
    outputs = []
    with contextlib.suppress(Exception):  # the oracle says better what is wrong with a model
        outputs = list(onnx.shape_inference.infer_shapes(fixed, data_prop=True).graph.output)
    for output in outputs:
        tensor = output.type.tensor_type
        if tensor.elem_type in onnx.helper.get_all_tensor_dtypes():
            shape = [max(dim.dim_value, 0) for dim in tensor.shape.dim]
            width = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).itemsize
            _check_output(math.prod(shape) * width, shape)


def check_output_arrays(outputs: Any) -> None:
    if isinstance(outputs, tuple | list):
        for output in outputs:
            check_output_arrays(output)
    elif isinstance(outputs, np.ndarray):
        _check_output(outputs.nbytes, list(outputs.shape))


def _check_output(size: int, shape: list[int]) -> None:
    if size > MAX_TENSOR_BYTES:
        raise BadInput(
            f"an output of {shape} is past the limit of {MAX_TENSOR_BYTES >> 20} MiB for one tensor"
        )
