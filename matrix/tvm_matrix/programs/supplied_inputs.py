"""This module reads --inputs and --dim, and checks them against the model."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.onnx_tools.graphs import Arrays
from tvm_matrix.onnx_tools.onnx_models import declared_dims, declared_dtype, fed_inputs, symbolic_dims
from tvm_matrix.onnx_tools.tensor_checks import MAX_TENSOR_BYTES
from tvm_matrix.values import numpy_dtype

_ARRAY_SUFFIXES = (".npy", ".pb")
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    DecodeError,
    ValueError,
    TypeError,
    KeyError,
    EOFError,
    MemoryError,
    RuntimeError,
)


def read_dims(model: onnx.ModelProto, terms: Sequence[str], skip_unknown: bool) -> dict[str, int]:
    known = symbolic_dims(model)
    dims: dict[str, int] = {}
    for term in terms:
        found = re.fullmatch(r"(.+?)\s*=\s*([0-9]{1,9})", term.strip())
        if not found:
            raise BadInput(f"--dim: '{term}' is not NAME=SIZE, such as batch=4")
        name, size = found[1], int(found[2])
        if name not in known:
            if skip_unknown:
                continue
            hint = suggest(name, known) if known else "Its inputs name none."
            raise BadInput(f"--dim: the model has no symbolic dimension '{name}'. {hint}")
        if dims.setdefault(name, size) != size:
            raise BadInput(f"--dim: '{name}' is given as both {dims[name]} and {size}")
    return dims


def read_inputs(model: onnx.ModelProto, path: Path, dims: dict[str, int]) -> Arrays:
    """Returns the file's arrays, and adds the sizes that they give to symbolic dimensions to `dims`."""
    fed = {value.name: value for value in fed_inputs(model)}
    arrays = _by_input(read_arrays(path), fed, path)
    if fed and not arrays:
        raise BadInput(f"{path}: it holds no arrays. The model's inputs: {', '.join(fed)}.")
    for name, array in arrays.items():
        if name not in fed:
            hint = suggest(name, fed) if fed else "It takes none."
            if any(tensor.name == name for tensor in model.graph.initializer):
                hint = "That is an initializer, whose value is in the model."
            elif name.startswith("arr_"):
                hint += " Name the arrays, as in numpy.savez(file, x=array)."
            raise BadInput(f"{path}: the model has no input named '{name}'. {hint}")
        try:
            arrays[name] = _with_declared_dtype(array, declared_dtype(fed[name]))
            if (wanted := declared_dims(fed[name].type)) is not None:
                _check_shape(array.shape, wanted, dims)
        except ValueError as error:
            raise BadInput(f"{path}: input '{name}' {error}") from None
    return arrays


def write_inputs(stream: BinaryIO, arrays: Arrays) -> None:
    # numpy.savez takes names as keywords, so it cannot store an input called `file`.
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array.astype(str) if array.dtype.kind == "O" else array, allow_pickle=False)


def read_arrays(path: Path) -> Arrays:
    """Reads arrays by their names from .npz, .npy, a TensorProto in .pb, or a folder or zip of those."""
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            files = [file for file in path.iterdir() if _holds_an_input(file.name)]
            return dict(_read_file(file) for file in sorted(files, key=lambda file: _in_order(file.name)))
        if suffix in _ARRAY_SUFFIXES:
            return dict([_read_file(path)])
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if suffix == ".zip":
                entries = [entry for entry in entries if _holds_an_input(PurePath(entry.filename).name)]
                entries.sort(key=lambda entry: _in_order(entry.filename))
            arrays: Arrays = {}
            for entry in entries:
                with archive.open(entry) as stream:
                    name = PurePath(entry.filename).name if suffix == ".zip" else entry.filename
                    name, array = _read_one(name, entry.file_size, stream)
                if arrays.setdefault(name, array) is not array:
                    raise BadInput(
                        f"{path}: it holds several arrays named '{name}'. Unpack it, and give one set."
                    )
            return arrays
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from error
    except _UNREADABLE as error:
        kinds = {".npy": ".npy file, as numpy.save writes", ".pb": "TensorProto"}
        kind = kinds.get(suffix, "set of arrays" if path.is_dir() else ".npz file, as numpy.savez writes")
        raise BadInput(f"{path}: not a readable {kind}: {error}") from error


def _holds_an_input(name: str) -> bool:
    return name.lower().endswith(_ARRAY_SUFFIXES) and not re.match(r"\.|output_\d+\.", name)


def _in_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _read_file(path: Path) -> tuple[str, NDArray[Any]]:
    with path.open("rb") as stream:
        return _read_one(path.name, path.stat().st_size, stream)


def _read_one(name: str, size: int, stream: IO[bytes]) -> tuple[str, NDArray[Any]]:
    if size > MAX_TENSOR_BYTES:
        raise ValueError(f"{name} is past the limit of {MAX_TENSOR_BYTES >> 20} MiB")
    if not name.lower().endswith(".pb"):
        return re.sub(r"(?i)\.npy$", "", name), np.lib.format.read_array(stream, allow_pickle=False)
    tensor = onnx.load_tensor_from_string(stream.read())
    if not tensor.data_type or onnx.external_data_helper.uses_external_data(tensor):
        raise ValueError(f"{name} holds no tensor")
    return tensor.name or name[:-3], onnx.numpy_helper.to_array(tensor)


def _by_input(arrays: Arrays, fed: dict[str, onnx.ValueInfoProto], path: Path) -> Arrays:
    """A file's name need not be an input's: input_N goes by position, and a lone array to the only input."""
    if path.suffix.lower() == ".npz":
        return arrays
    names, placed = list(fed), {}
    for name, array in arrays.items():
        position = re.fullmatch(r"input_?(\d{1,4})", name)
        if name not in fed and len(arrays) == len(fed) == 1:
            name = names[0]
        elif name not in fed and position and int(position[1]) < len(names):
            name = names[int(position[1])]
        if name in placed:
            raise BadInput(f"{path}: it holds two arrays for the input '{name}'")
        placed[name] = array
    return placed


def _with_declared_dtype(array: NDArray[Any], declared: str) -> NDArray[Any]:
    dtype = numpy_dtype(declared)
    if declared == "string" and array.dtype.kind in "US":
        return array.astype(str).astype(object)
    # A .npy file keeps only the width of a type that numpy lacks, such as bfloat16.
    if array.dtype.kind == "V" and dtype.isbuiltin == 2 and array.dtype.itemsize == dtype.itemsize:
        return array.view(dtype)
    if array.dtype.name != declared:
        raise ValueError(f"has dtype {array.dtype.name}, and the model declares {declared}")
    return array.astype(dtype, order="C", copy=False)


def _check_shape(shape: tuple[int, ...], wanted: list[int | str], dims: dict[str, int]) -> None:
    problem = f"has shape {list(shape)}, and the model declares [{', '.join(map(str, wanted))}]"
    if len(wanted) != len(shape):
        raise ValueError(problem)
    for size, dim in zip(shape, wanted, strict=True):
        if isinstance(dim, int):
            if dim != size:
                raise ValueError(problem)
        elif dim != "?" and dims.setdefault(dim, size) != size:
            raise ValueError(f"{problem}, where {dim} is already {dims[dim]}")
