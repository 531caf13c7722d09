"""This module reads ONNX models, and describes them."""

import contextlib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import onnx

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Input, NodeFacts
from tvm_matrix.onnx_tools import onnx_weights
from tvm_matrix.typed_toml import read_text
from tvm_matrix.values import to_value

MAX_MODEL_BYTES = 2**30
DEFAULT_DIM = 2
# A tensor of up to this many values may be a setting, such as a shape or an axis, which inference must read.
MAX_SETTING = 64
TEXT_SUFFIXES = (".onnxtxt", ".onnxtext", ".txt")
_MAX_DESCRIBED_NODES = 2000


def load_model(path: Path) -> onnx.ModelProto:
    """Reads a model in text or binary form, and puts its external data inside it. It need not be valid."""
    model = _read_graph(path, MAX_MODEL_BYTES)
    with naming(path):
        onnx_weights.take_in(model, path.parent)
    return model


def load_detached(path: Path) -> onnx.ModelProto:
    """Reads a model as `load_model` does, except that a large one only refers to its weights."""
    model = _read_graph(path, onnx_weights.MAX_WEIGHT_BYTES)
    with naming(path):
        return onnx_weights.detached(model, path.parent)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the model's path before an error that is raised within the block."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _read_graph(path: Path, limit: int) -> onnx.ModelProto:
    try:
        _check_size(path, path.stat().st_size, limit)
        if not path.stat().st_size:
            raise BadInput(f"{path}: the file is empty")
        if path.suffix.lower() in TEXT_SUFFIXES:
            model = onnx.parser.parse_model(read_text(path))
        else:
            model = onnx.load_model_from_string(path.read_bytes())
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except Exception as error:
        raise BadInput(f"{path}: not a readable ONNX model; it may be cut short. {text_of(error)}") from error
    if not model.graph.output or not model.opset_import:
        raise BadInput(f"{path}: not a whole ONNX model: it has no graph output, or no opset")
    if any(map(onnx_weights.is_external, onnx_weights.tensors_of(model))):
        _check_size(path, onnx_weights.size_of(model), limit)
    return model


def text_of(error: Exception) -> str:
    """Returns the message of one of onnx's loaders, whose parser gives it as bytes."""
    said = error.args[0] if error.args else None
    return said.decode(errors="replace") if isinstance(said, bytes) else str(error)


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise BadInput(f"{path}: past the limit of {limit >> 30} GiB for a model with its weights")


def fed_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Returns the inputs that have no initializer."""
    initialized = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in initialized]


def declared_dtype(value: onnx.ValueInfoProto) -> str:
    code = value.type.tensor_type.elem_type
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise BadInput(
            f"input '{value.name}' is not a tensor of a known type, so no value can be made for it"
        )
    return "string" if code == onnx.TensorProto.STRING else onnx.helper.tensor_dtype_to_np_dtype(code).name


def declared_dims(declared: onnx.TypeProto) -> list[int | str] | None:
    """Returns each dimension's size, or else its name, or else "?". None means that the rank is unknown."""
    if not declared.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or "?"
        for dim in declared.tensor_type.shape.dim
    ]


def fixed_shape(declared: onnx.TypeProto) -> tuple[int, ...] | None:
    """Returns the shape if every size in it is known."""
    dims = declared_dims(declared)
    return None if dims is None or any(isinstance(dim, str) for dim in dims) else tuple(map(int, dims))


def declared_shape(value: onnx.ValueInfoProto, sizes: Mapping[str, int]) -> tuple[int, ...] | None:
    if (dims := declared_dims(value.type)) is None:
        return None
    return tuple(dim if isinstance(dim, int) else sizes.get(dim, DEFAULT_DIM) for dim in dims)


def symbolic_dims(model: onnx.ModelProto) -> list[str]:
    names = (dim.dim_param for value in fed_inputs(model) for dim in value.type.tensor_type.shape.dim)
    return list(dict.fromkeys(filter(None, names)))


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            for subgraph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from all_nodes(subgraph)


def operators(model: onnx.ModelProto) -> tuple[str, ...]:
    used = {node.op_type for node in all_nodes(model.graph)}
    return tuple(sorted(used - {"Constant"} or used))


def describe_nodes(model: onnx.ModelProto) -> tuple[NodeFacts, ...]:
    graph = model.graph
    with contextlib.suppress(Exception):  # an invalid model still has its declared types
        graph = onnx.shape_inference.infer_shapes(model).graph
    types = {tensor.name: (tensor.data_type, list(map(str, tensor.dims))) for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info):
        tensor = value.type.tensor_type
        types[value.name] = (
            tensor.elem_type,
            [dim.dim_param or str(dim.dim_value) for dim in tensor.shape.dim],
        )
    described = []
    for node in [node for node in all_nodes(graph) if node.op_type != "Constant"][:_MAX_DESCRIBED_NODES]:
        values = [text for name in node.input if name in types for text in _type_texts(*types[name])]
        values += [text for attribute in node.attribute for text in _attribute_texts(attribute)]
        names = tuple(filter(None, (node.name, *node.input, *node.output)))
        described.append(
            NodeFacts(op=node.op_type, names=names, values=tuple(dict.fromkeys(filter(None, values))))
        )
    return tuple(described)


def _type_texts(code: int, dims: list[str]) -> list[str]:
    known = code in onnx.helper.get_all_tensor_dtypes()
    return [", ".join(dims), onnx.helper.tensor_dtype_to_np_dtype(code).name if known else ""]


def _attribute_texts(attribute: onnx.AttributeProto) -> list[str]:
    number = str(attribute.i) if attribute.type == onnx.AttributeProto.INT else ""
    return [number, ", ".join(map(str, attribute.ints[:16])), attribute.s[:80].decode(errors="replace")]


def declare_shapes(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> None:
    """Make the model declare the very shapes of these inputs."""
    for value in model.graph.input:
        if value.name in inputs:
            dtype, shape = value.type.tensor_type.elem_type, inputs[value.name].shape
            value.type.CopyFrom(onnx.helper.make_tensor_type_proto(dtype, shape))


def with_constants(model: onnx.ModelProto, constants: Mapping[str, Any]) -> onnx.ModelProto:
    """Returns a copy in which these inputs are initializers."""
    copy = deepcopy(model)
    # Before version 4, every initializer had to be an input too.
    copy.ir_version = max(model.ir_version, 4)
    del copy.graph.input[:]
    copy.graph.input.extend(value for value in model.graph.input if value.name not in constants)
    copy.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in constants.items()
    )
    return copy


def frozen_inputs(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> tuple[Input, ...]:
    return tuple(Input(name=value.name, value=to_value(inputs[value.name])) for value in fed_inputs(model))
