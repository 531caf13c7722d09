"""This module keeps a large model's weights out of its graph, which is then cheap to copy and send."""

import math
import shutil
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from tvm_matrix.errors import BadInput
from tvm_matrix.files import Writer, replacing
from tvm_matrix.model import Weights
from tvm_matrix.store import weights as store

MAX_WEIGHT_BYTES = 8 * 2**30
# A model up to this size stays whole, so that a reproducer can hold it.
_WHOLE_UP_TO = 2**20
# Smaller tensors may be shapes or axes, which inference must be able to read.
_LEAST_ELEMENTS = 1024
# Protobuf's limit is 2 GiB.
_MAX_IN_ONE_FILE = 2**31 - 2**27
_CHUNK_BYTES = 2**24
_ALIGNMENT = 64
_PLAIN_FIELDS = ("raw_data", "float_data", "int32_data", "int64_data", "double_data", "uint64_data")


def tensors_of(model: onnx.ModelProto) -> Iterator[TensorProto]:
    for body in (model.graph, *model.functions):
        yield from _tensors_in(body)


def _tensors_in(body: onnx.GraphProto | onnx.FunctionProto) -> Iterator[TensorProto]:
    yield from getattr(body, "initializer", ())
    for attribute in (attribute for node in body.node for attribute in node.attribute):
        yield from [attribute.t] if attribute.HasField("t") else attribute.tensors
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield from _tensors_in(graph)


def is_external(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL


def size_of(model: onnx.ModelProto) -> int:
    """Returns about how many bytes its tensors hold, wherever they lie."""
    known = onnx.helper.get_all_tensor_dtypes()
    return sum(
        math.prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        for tensor in tensors_of(model)
        if tensor.data_type in known
    )


def weights_of(model: onnx.ModelProto) -> Weights | None:
    tensor = next(filter(is_external, tensors_of(model)), None)
    name = tensor and _entries(tensor)["location"]
    return Weights(name=name, size=(store.folder() / name).stat().st_size) if name else None


def take_in(model: onnx.ModelProto, folder: Path) -> None:
    """Puts the external data, which lies in this folder, inside the model."""
    for tensor in filter(is_external, tensors_of(model)):
        _take_in(tensor, folder)


def read_weight(tensor: TensorProto) -> NDArray[Any]:
    """Returns the array of a tensor whose data is in the store of weights."""
    _take_in(whole := deepcopy(tensor), store.folder())
    return onnx.numpy_helper.to_array(whole)


def detached(model: onnx.ModelProto, folder: Path) -> onnx.ModelProto:
    """Returns the model with its large tensors in the store. The given one, read from `folder`, is spoilt."""
    if size_of(model) <= _WHOLE_UP_TO:
        take_in(model, folder)
        return model
    large = []
    for tensor in tensors_of(model):
        if math.prod(tensor.dims) >= _LEAST_ELEMENTS and tensor.data_type != TensorProto.STRING:
            large.append(tensor)
        elif is_external(tensor):
            _take_in(tensor, folder)
    places: list[tuple[int, int]] = []

    def chunks() -> Iterator[bytes]:
        end = 0
        for tensor in large:
            yield bytes(-end % _ALIGNMENT)
            start = end = end + -end % _ALIGNMENT
            for chunk in _bytes_of(tensor, folder):
                end += len(chunk)
                yield chunk
            places.append((start, end - start))

    name = store.keep(chunks())
    for tensor, (offset, length) in zip(large, places, strict=True):
        _refer(tensor, name, offset, length)
    # Protobuf frees a cleared field only with the whole message.
    return onnx.load_model_from_string(model.SerializeToString())


def save_model(model: onnx.ModelProto, path: Path, writing: Writer = replacing) -> None:
    with writing(path) as stream:
        write_model(model, stream, path, writing)


def write_model(model: onnx.ModelProto, stream: BinaryIO, path: Path, writing: Writer) -> None:
    """Writes it with its weights. Those that do not fit one file go to NAME.data beside `path`."""
    whole = deepcopy(model)
    if size_of(model) <= _MAX_IN_ONE_FILE:
        take_in(whole, store.folder())
    elif weights := weights_of(model):
        data = path.with_name(f"{path.name}.data")
        with writing(data) as copy, (store.folder() / weights.name).open("rb") as source:
            shutil.copyfileobj(source, copy)
        for tensor in filter(is_external, tensors_of(whole)):
            _refer(tensor, data.name, *(int(_entries(tensor)[key]) for key in ("offset", "length")))
    stream.write(whole.SerializeToString())


def _entries(tensor: TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def _refer(tensor: TensorProto, name: str, offset: int, length: int) -> None:
    for field in (*_PLAIN_FIELDS, "external_data"):
        tensor.ClearField(field)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in (("location", name), ("offset", offset), ("length", length)):
        tensor.external_data.add(key=key, value=str(value))


def _take_in(tensor: TensorProto, folder: Path) -> None:
    tensor.raw_data = b"".join(_bytes_of(tensor, folder))
    tensor.ClearField("data_location")
    tensor.ClearField("external_data")


def _bytes_of(tensor: TensorProto, folder: Path) -> Iterator[bytes]:
    try:
        if is_external(tensor):
            yield from _read_external(_entries(tensor), folder)
        elif tensor.HasField("raw_data"):
            yield tensor.raw_data
        else:
            yield onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor)).raw_data
    except (OSError, ValueError, TypeError, KeyError) as error:
        what = "its external data" if is_external(tensor) else "its data"
        raise BadInput(f"{what} cannot be read. Tensor '{tensor.name}': {error}") from error


def _read_external(entries: dict[str, str], folder: Path) -> Iterator[bytes]:
    """Unlike onnx, this follows a link: Hugging Face's cache is made of them, and a model cannot make one."""
    location = PurePosixPath(entries.get("location", "").replace("\\", "/"))
    if location.is_absolute() or ".." in location.parts:
        raise ValueError(f"{location} lies outside the model's folder")
    path = folder / location
    if not path.is_file():
        raise ValueError(f"there is no file {location} beside the model")
    offset, size = int(entries.get("offset") or 0), path.stat().st_size
    length = int(entries.get("length") or 0) or size - offset
    if offset < 0 or length < 0 or offset + length > size:
        raise ValueError(f"{location} is cut short: it has {size} bytes, and needs {offset + abs(length)}")
    with path.open("rb") as stream:
        stream.seek(offset)
        for start in range(0, length, _CHUNK_BYTES):
            yield stream.read(min(_CHUNK_BYTES, length - start))
