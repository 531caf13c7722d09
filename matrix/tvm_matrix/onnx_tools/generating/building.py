"""This module writes calls into an ONNX graph, and makes a model of it."""

import contextlib
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from tvm_matrix.model import Tensor, Value
from tvm_matrix.onnx_tools.generating.calls import Call
from tvm_matrix.onnx_tools.generating.operands import Operand, array_of
from tvm_matrix.onnx_tools.generating.placing import Placed, place
from tvm_matrix.onnx_tools.generating.schemas import code_of, onnx_name_of
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.onnx_models import all_nodes

_LARGEST_SIZE = 12
_TRIPS = 2


class Graph:
    def __init__(self, opset: int, dims: str = "fixed", constant_nodes: bool = False) -> None:
        self.opset, self._dims, self._constant_nodes = opset, dims, constant_nodes
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.feed: dict[str, NDArray[Any]] = {}

    def add_call(
        self, call: Call, placed: Placed, seed: str, mark: str = "", bound: Mapping[str, str] | None = None
    ) -> list[str]:
        """Returns the names of the results. `mark` ends each new name, and `bound` operands exist already."""
        names = dict(bound or {})
        for key, operand in placed.operands.items():
            if key not in names:
                array = array_of(operand, placed.dtypes[key], f"{seed} {key} {operand.shape}")
                reshaped = call.after is not None and not names
                names[key] = (
                    self._reshaped(key + mark, array)
                    if reshaped
                    else self._operand(key + mark, operand, array)
                )
        outputs = [f"out{at or ''}{mark}" if wanted else "" for at, wanted in enumerate(call.output_flags)]
        if call.text:
            text = Template(call.text).substitute(T=onnx_name_of(placed.dtype), code=code_of(placed.dtype))
            nodes = list(onnx.parser.parse_graph(f"g () => () {{ {text} }}").node)
        else:
            inputs = [names.get(key, "") for key in placed.inputs]
            nodes = [helper.make_node(call.operator, inputs, outputs, **placed.attributes)]
        outputs = list(filter(None, outputs))
        if call.within:
            outputs = self._enclosed(call.within, nodes, outputs)
        else:
            self.nodes += nodes
        if call.then:
            attributes = {"axis": 0} if call.then == "Flatten" else {}
            outputs = [self._node(call.then, outputs[:1], "passed_on", **attributes)]
        return outputs

    def specimen(self, outputs: Sequence[str]) -> Specimen:
        """The outputs have the types that ONNX infers. `declare_outputs` completes them."""
        graph = helper.make_graph(
            self.nodes,
            "generated",
            self.inputs,
            [onnx.ValueInfoProto(name=name) for name in outputs],
            self.constants,
        )
        domains = sorted({node.domain for node in all_nodes(graph)} - {""})
        imports = [helper.make_opsetid("", self.opset), *(helper.make_opsetid(name, 1) for name in domains)]
        # Before version 4 of the IR, every constant had to be an input too.
        version = max(4, helper.find_min_ir_version_for(imports[:1], ignore_unknown=True))
        model = onnx.ModelProto(ir_version=version, opset_import=imports, graph=graph)
        with contextlib.suppress(onnx.shape_inference.InferenceError):
            model = onnx.shape_inference.infer_shapes(model)
        _forget_inner_shapes(model.graph)
        return Specimen(model, dict(self.feed))

    def _operand(self, name: str, operand: Operand, array: NDArray[Any]) -> str:
        if operand.source == "shape":
            return self._derived(name, array)
        if operand.source == "constant":
            return self._constant(name, array)
        return self._input(name, array, may_be_open=not operand.is_setting)

    def _constant(self, name: str, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, name)
        if self._constant_nodes:
            return self._node("Constant", [], name, value=tensor)
        self.constants.append(tensor)
        return name

    def _input(self, name: str, array: NDArray[Any], may_be_open: bool = True) -> str:
        dims = [self._declared(at, size) if may_be_open else size for at, size in enumerate(array.shape)]
        self.inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), dims)
        )
        self.feed[name] = array
        return name

    def _declared(self, axis: int, size: int) -> int | str | None:
        """Equal sizes share a name. A size of 1 has none, since exporters keep what broadcasts fixed."""
        if self._dims == "unnamed":
            return None
        named = self._dims == "symbolic" or (self._dims == "batch" and axis == 0)
        return f"n{size}" if named and size != 1 else size

    def _node(self, operator: str, inputs: Sequence[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _derived(self, name: str, array: NDArray[Any]) -> str:
        """Takes the values from another input's shape, as exporters do. One that is no size is constant."""
        values = [int(value) for value in array.ravel().tolist()]
        sizes = [value for value in values if 0 < value <= _LARGEST_SIZE]
        whole = f"{name}_int64" if array.dtype != np.int64 else name
        is_the_shape = array.ndim == 1 and sizes == values
        source = self._input(f"{name}_source", np.zeros(sizes, np.float32))
        shape = self._node("Shape", [source], whole if is_the_shape else f"{name}_shape")
        if array.ndim == 0:
            self._node("Gather", [shape, self._constant(f"{name}_at", np.array(0, np.int64))], whole)
        elif not is_the_shape:
            pieces, taken = [], 0
            for at, value in enumerate(values):
                if value in sizes:
                    index = self._constant(f"{name}_at{at}", np.array([taken], np.int64))
                    pieces.append(self._node("Gather", [shape, index], f"{name}_piece{at}"))
                    taken += 1
                else:
                    pieces.append(self._constant(f"{name}_piece{at}", np.array([value], np.int64)))
            self._node("Concat", pieces, whole, axis=0)
        return (
            name
            if whole == name
            else self._node("Cast", [whole], name, to=helper.np_dtype_to_tensor_dtype(array.dtype))
        )

    def _reshaped(self, name: str, array: NDArray[Any]) -> str:
        """The operand gets its shape at run time from another input's, as after `view_as`."""
        flat, like = (
            self._input(f"{name}_flat", array.ravel()),
            self._input(f"{name}_like", np.zeros(array.shape, np.float32)),
        )
        return self._node("Reshape", [flat, self._node("Shape", [like], f"{name}_shape")], name)

    def _enclosed(self, operator: str, nodes: list[onnx.NodeProto], results: list[str]) -> list[str]:
        """Puts the nodes into the bodies of an If or a Loop, from where they read the operands outside."""
        outputs = [f"{operator.lower()}_{name}" for name in results]
        declared = [onnx.ValueInfoProto(name=name) for name in results]
        if operator == "If":
            body = helper.make_graph(nodes, "branch", [], declared)
            inputs, bodies = [self._input("flag", np.array(True))], {"then_branch": body, "else_branch": body}
        else:
            trip = helper.make_tensor_value_info("trip", onnx.TensorProto.INT64, [])
            going, still = (
                helper.make_tensor_value_info(name, onnx.TensorProto.BOOL, []) for name in ("going", "still")
            )
            nodes = [helper.make_node("Identity", ["going"], ["still"]), *nodes]
            bodies = {"body": helper.make_graph(nodes, "body", [trip, going], [still, *declared])}
            inputs = [
                self._constant("trips", np.array(_TRIPS, np.int64)),
                self._constant("go", np.array(True)),
            ]
        self.nodes.append(helper.make_node(operator, inputs, outputs, None, None, None, None, **bodies))
        return outputs


def specimen_of(call: Call) -> Specimen:
    """Raises Unfit. The values depend only on the operator and the shapes, so neighbours share them."""
    placed = place(call)
    graph = Graph(placed.opset, call.dims, call.constant_nodes)
    return graph.specimen(graph.add_call(call, placed, call.operator))


def declare_outputs(model: onnx.ModelProto, results: Sequence[Value]) -> None:
    """Gives each output the type and rank that ONNX could not infer, and withdraws a doubtful size."""
    for declared, result in zip(model.graph.output, results, strict=True):
        if isinstance(result, Tensor):
            inferred = [dim.dim_param or dim.dim_value for dim in declared.type.tensor_type.shape.dim]
            known = inferred if len(inferred) == len(result.shape) else [None] * len(result.shape)
            dims = [
                dim if size and dim in (size, f"n{size}") else None
                for dim, size in zip(known, result.shape, strict=True)
            ]
            declared.type.CopyFrom(helper.make_tensor_type_proto(code_of(result.dtype), dims))


def _forget_inner_shapes(graph: onnx.GraphProto) -> None:
    """Removes what inference added, other than the types of outputs, so that TVM must infer it too."""
    del graph.value_info[:]
    for dim in (dim for value in graph.output for dim in value.type.tensor_type.shape.dim):
        if dim.dim_param.startswith("unk__"):
            dim.Clear()
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            _forget_inner_shapes(attribute.g)
