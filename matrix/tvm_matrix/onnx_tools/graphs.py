"""This module reads the data flow of an ONNX graph. Nodes are known by their position in it."""

from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

import onnx
from numpy.typing import NDArray

from tvm_matrix.onnx_tools.onnx_models import all_nodes, fed_inputs

Arrays: TypeAlias = dict[str, NDArray[Any]]


class Specimen(NamedTuple):
    """A specimen is a model with the values to feed it."""

    model: onnx.ModelProto
    inputs: Arrays

    @property
    def size(self) -> int:
        return len(self.model.graph.node)

    @property
    def outputs(self) -> list[str]:
        return [value.name for value in self.model.graph.output]


def reads(node: onnx.NodeProto) -> list[str]:
    """Returns the node's inputs, and what its subgraphs take from the graph around them."""
    names = list(node.input)
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            own = {item.name for items in (graph.input, graph.initializer) for item in items}
            own.update(name for inner in graph.node for name in inner.output)
            used = [name for inner in graph.node for name in reads(inner)]
            names += [name for name in (*used, *(value.name for value in graph.output)) if name not in own]
    return list(dict.fromkeys(filter(None, names)))


def producers(graph: onnx.GraphProto) -> dict[str, int]:
    return {name: index for index, node in enumerate(graph.node) for name in node.output if name}


def upstream(graph: onnx.GraphProto, names: Iterable[str], among: Collection[int] | None = None) -> list[int]:
    """Returns the nodes that these tensors depend on, nearest first."""
    made_by, queue = producers(graph), list(names)
    found: dict[int, None] = {}
    for name in queue:
        index = made_by.get(name)
        if index is not None and index not in found and (among is None or index in among):
            found[index] = None
            queue += reads(graph.node[index])
    return list(found)


def data_dependent(model: onnx.ModelProto) -> set[str]:
    """Returns the tensors that change with the values fed, unlike constants and arithmetic on shapes."""
    found = {value.name for value in fed_inputs(model)}
    for node in model.graph.node:
        if node.op_type not in ("Shape", "Size") and not found.isdisjoint(reads(node)):
            found.update(node.output)
    return found


def working_nodes(graph: onnx.GraphProto) -> list[int]:
    """Returns all but the Constant nodes, unless there are no others."""
    working = [index for index, node in enumerate(graph.node) if node.op_type != "Constant"]
    return working or list(range(len(graph.node)))


def operators_within(node: onnx.NodeProto) -> set[str]:
    return {inner.op_type for inner in all_nodes(onnx.GraphProto(node=[node]))}


def default_opset(model: onnx.ModelProto) -> int:
    return next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), 0)


def attribute_of(node: onnx.NodeProto, name: str, default: Any) -> Any:
    found = (onnx.helper.get_attribute_value(item) for item in node.attribute if item.name == name)
    return next(found, default)


def describe_node(node: onnx.NodeProto) -> str:
    call = f"{', '.join(filter(None, node.output))} = {node.op_type}({', '.join(node.input)})"
    return f"'{node.name}': {call}" if node.name else call


def declare(name: str, array: NDArray[Any]) -> onnx.ValueInfoProto:
    code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, code, array.shape)


def with_concrete_shapes(specimen: Specimen) -> onnx.ModelProto:
    """Returns the model with the shapes of the values fed in place of its symbolic ones."""
    model = deepcopy(specimen.model)
    for value in fed_inputs(model):
        value.CopyFrom(declare(value.name, specimen.inputs[value.name]))
    del model.graph.value_info[:]
    return model
