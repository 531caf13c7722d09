"""This module prints an ONNX model for a reader: short, and with no weights."""

import math

import onnx

from tvm_matrix.programs.cases import shortened

_MAX_NODES = 40
# A larger tensor is shown by its type and shape alone.
_MAX_CONSTANT = 16


def model_listing(model: onnx.ModelProto) -> str:
    """Returns ONNX's text syntax, or nothing if onnx cannot print the model, as when it is invalid."""
    outline = onnx.ModelProto(
        ir_version=model.ir_version, opset_import=model.opset_import, graph=_outline(model.graph)
    )
    try:
        text = onnx.printer.to_text(outline)
    except (RuntimeError, ValueError, onnx.shape_inference.InferenceError):
        return ""
    more = len(model.graph.node) - _MAX_NODES
    return shortened(text) + (f"\nThe model has {len(model.graph.node):,} nodes." if more > 0 else "")


def _outline(graph: onnx.GraphProto) -> onnx.GraphProto:
    nodes = graph.node[:_MAX_NODES]
    used = {name for node in nodes for name in node.input} | {value.name for value in graph.output}
    unused = {tensor.name for tensor in graph.initializer} - used
    return onnx.GraphProto(
        name=graph.name,
        input=[value for value in graph.input if value.name not in unused],
        output=graph.output,
        initializer=[_small(tensor) for tensor in graph.initializer if tensor.name in used],
        node=map(_node, nodes),
    )


def _node(node: onnx.NodeProto) -> onnx.NodeProto:
    return onnx.NodeProto(
        op_type=node.op_type,
        domain=node.domain or None,
        input=node.input,
        output=node.output,
        attribute=map(_attribute, node.attribute),
    )


def _attribute(attribute: onnx.AttributeProto) -> onnx.AttributeProto:
    name, kind = attribute.name, attribute.type
    if attribute.HasField("t"):
        return onnx.AttributeProto(name=name, type=kind, t=_small(attribute.t))
    if attribute.HasField("g"):
        return onnx.AttributeProto(name=name, type=kind, g=_outline(attribute.g))
    # The classical models of ai.onnx.ml keep their weights in lists.
    heavy = len(attribute.floats) > _MAX_CONSTANT or attribute.ByteSize() > 20 * _MAX_CONSTANT
    return onnx.AttributeProto(name=name, type=kind) if heavy else attribute


def _small(tensor: onnx.TensorProto) -> onnx.TensorProto:
    if math.prod(tensor.dims) <= _MAX_CONSTANT and tensor.data_location != onnx.TensorProto.EXTERNAL:
        return tensor
    return onnx.TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims)
