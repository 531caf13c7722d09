"""This module cuts parts out of a model, and feeds the cut points with the oracle's values."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Tensor
from tvm_matrix.onnx_tools import graphs
from tvm_matrix.onnx_tools.graphs import Arrays, Specimen, declare, reads
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.onnx_models import DEFAULT_DIM
from tvm_matrix.onnx_tools.onnx_weights import is_external
from tvm_matrix.onnx_tools.oracle import ask, ask_types
from tvm_matrix.values import to_array

# What a cut point that depends on the inputs becomes: an input with its inferred shape, an input with
# the shape of its value, or a constant. Other cut points are constants already, and stay so.
Feed: TypeAlias = Literal["symbolic", "concrete", "constant"]
FEEDS: tuple[Feed, ...] = ("symbolic", "concrete", "constant")
_MAX_UNRUNNABLE = 8
# Of the oracle's values that are held at once.
MAX_TRACED_BYTES = 2**26


class Cutter:
    def __init__(self, helper: Isolated, specimen: Specimen) -> None:
        self._helper, self.specimen, self.graph = helper, specimen, specimen.model.graph
        self.reads = [reads(node) for node in self.graph.node]
        self._made_by = graphs.producers(self.graph)
        self.varying = graphs.data_dependent(specimen.model)
        self._valueless: set[str] = set()

    @cached_property
    def types(self) -> dict[str, onnx.ValueInfoProto]:
        return ask_types(self._helper, self.specimen.model)

    @cached_property
    def values(self) -> Arrays:
        """Holds the oracle's value of each tensor. For a large model, only those last needed are kept."""
        names = self._computable(self._made_by)
        return self._trace(names) or {} if self.bytes_of(names) <= MAX_TRACED_BYTES else {}

    def bytes_of(self, names: Iterable[str]) -> int:
        """Returns an estimate, from the shapes that can be inferred."""
        return sum(self._sizes.get(name, 0) for name in names)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        types = ask_types(self._helper, graphs.with_concrete_shapes(self.specimen))
        dims = {name: value.type.tensor_type.shape.dim for name, value in types.items()}
        return {
            name: 4 * math.prod(dim.dim_value or DEFAULT_DIM for dim in own) for name, own in dims.items()
        }

    @cached_property
    def _of_weights(self) -> set[str]:
        """Returns the tensors made from weights alone. They are as large as those, so never cut points."""
        found = {tensor.name for tensor in self.graph.initializer if is_external(tensor)}
        for node, names in zip(self.graph.node, self.reads, strict=True):
            holds = any(is_external(attribute.t) for attribute in node.attribute)
            if holds or (node.op_type not in ("Shape", "Size") and not found.isdisjoint(names)):
                found.update(name for name in node.output if name not in self.varying)
        return found

    @cached_property
    def _runnable(self) -> set[int]:
        """Returns all nodes but those that depend on one that the oracle cannot run."""

        def runs(nodes: list[int]) -> bool:
            ends = [name for name in self.loose_ends(nodes) if name not in self._of_weights]
            return self._trace(ends) is not None

        nodes, safe = list(range(len(self.graph.node))), list[int]()
        for _ in range(_MAX_UNRUNNABLE):
            if runs(nodes):
                return set(nodes)
            # This is the length of the shortest beginning that does not run.
            bad = bisect_left(range(len(nodes)), True, lo=1, key=lambda length: not runs(nodes[:length]))
            lost, rest, nodes = set(self.graph.node[nodes[bad - 1]].output), nodes[bad:], nodes[: bad - 1]
            safe = list(nodes)
            for index in rest:
                if lost.isdisjoint(self.reads[index]):
                    nodes.append(index)
                else:
                    lost.update(self.graph.node[index].output)
        return set(safe)

    def fetch(self, names: Iterable[str]) -> None:
        """Gets these values in one run of the oracle."""
        names = self._computable(names)
        if missing := [name for name in names if name not in self.values and name not in self._valueless]:
            if self.bytes_of([*self.values, *missing]) > MAX_TRACED_BYTES:
                for name in self.values.keys() - set(names):
                    del self.values[name]
            self.values.update(self._trace(missing) or {})
            self._valueless.update(name for name in missing if name not in self.values)

    def _computable(self, names: Iterable[str]) -> list[str]:
        names = [
            name for name in dict.fromkeys(names) if name in self._made_by and name not in self._of_weights
        ]
        return [name for name in names if self._made_by[name] in self._runnable]

    def results_of(self, nodes: Collection[int]) -> list[str]:
        return [name for index in sorted(nodes) for name in self.graph.node[index].output if name]

    def loose_ends(self, nodes: Collection[int]) -> list[str]:
        """Returns what these nodes give to the rest of the model, or to nobody."""
        inside = {name for index in nodes for name in self.reads[index]}
        outputs = set(self.specimen.outputs)
        return [name for name in self.results_of(nodes) if name not in inside or name in outputs]

    def can_feed(self, name: str) -> bool:
        return name in self._of_weights or self._value_of(name) is not None

    def cut(
        self, nodes: Collection[int], outputs: Sequence[str] | None = None, feed: Feed = "symbolic"
    ) -> Specimen:
        """Returns those of the nodes that the outputs need. A cut point with no value keeps its node."""
        outputs = self.loose_ends(nodes) if outputs is None else outputs
        kept = set(graphs.upstream(self.graph, outputs, set(nodes)))
        cut_points: Arrays = {}
        queue = [*outputs, *(name for index in sorted(kept) for name in self.reads[index])]
        if wanted := [name for name in queue if name in self._made_by and self._made_by[name] not in kept]:
            self.fetch(wanted)
        for name in queue:
            maker = self._made_by.get(name)
            if maker is None or maker in kept:
                continue
            if (value := self._value_of(name)) is not None:
                cut_points[name] = value
            else:
                kept.add(maker)
                queue += self.reads[maker]
        cut_points = {name: value for name, value in cut_points.items() if self._made_by[name] not in kept}
        part = self._assemble(kept, set(queue), [self._declared(name) for name in outputs])
        for name, value in cut_points.items():
            if feed == "constant" or name not in self.varying:
                part.model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
                part.model.ir_version = max(part.model.ir_version, 4)
            else:
                declared = self._declared(name) if feed == "symbolic" else declare(name, value)
                part.model.graph.input.append(declared)
                part.inputs[name] = value
        return part

    def bypass(self, index: int) -> Specimen | None:
        """Returns the model without a node whose result has the type of one of its operands."""
        node = self.graph.node[index]
        self.fetch([*node.input, *node.output])
        known = self.values | self.specimen.inputs
        if len(node.output) != 1 or node.output[0] not in known or node.output[0] in self.specimen.outputs:
            return None
        result = known[node.output[0]]
        alike = (n for n in node.input if n in known and declare("", known[n]) == declare("", result))
        if (source := next(alike, None)) is None:
            return None
        model = deepcopy(self.specimen.model)
        for user in model.graph.node:
            user.input[:] = [source if name == node.output[0] else name for name in user.input]
        rewired = Cutter(self._helper, Specimen(model, self.specimen.inputs))
        return rewired.cut(range(self.specimen.size), self.specimen.outputs)

    def _assemble(
        self, nodes: Collection[int], used: set[str], outputs: list[onnx.ValueInfoProto]
    ) -> Specimen:
        whole = self.specimen.model
        model = onnx.ModelProto(
            ir_version=whole.ir_version, opset_import=whole.opset_import, functions=whole.functions
        )
        graph = model.graph
        graph.name = self.graph.name or "main"
        graph.node.extend(self.graph.node[index] for index in sorted(nodes))
        graph.input.extend(value for value in self.graph.input if value.name in used)
        graph.initializer.extend(tensor for tensor in self.graph.initializer if tensor.name in used)
        graph.sparse_initializer.extend(t for t in self.graph.sparse_initializer if t.values.name in used)
        graph.output.extend(outputs)
        return Specimen(model, {name: array for name, array in self.specimen.inputs.items() if name in used})

    def _trace(self, names: list[str]) -> Arrays | None:
        if not names:
            return {}
        nodes = graphs.upstream(self.graph, names)
        used = {name for index in nodes for name in self.reads[index]}
        part = self._assemble(nodes, used, [onnx.ValueInfoProto(name=name) for name in names])
        try:
            outputs = ask(self._helper, part, second_opinions=False).outputs
        except BadInput:  # one of them is past the limit for a tensor
            return None
        if outputs is None:
            return None
        return {name: to_array(v) for name, v in zip(names, outputs, strict=True) if isinstance(v, Tensor)}

    def _value_of(self, name: str) -> NDArray[Any] | None:
        """Returns the oracle's value or, behind a node that it cannot run, ones of the inferred type."""
        self.fetch([name])
        if name in self.values or name in self._of_weights:
            return self.values.get(name)
        tensor = self.types.get(name, onnx.ValueInfoProto()).type.tensor_type
        if not tensor.HasField("shape") or tensor.elem_type in (0, onnx.TensorProto.STRING):
            return None
        shape = [dim.dim_value if dim.dim_value > 0 else DEFAULT_DIM for dim in tensor.shape.dim]
        return np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))

    def _declared(self, name: str) -> onnx.ValueInfoProto:
        inferred = self.types.get(name)
        if inferred is not None and inferred.type.tensor_type.HasField("shape"):
            return inferred
        self.fetch([name])
        if name in self.values:
            # Only the rank, because the sizes may depend on symbolic ones.
            declared = declare(name, self.values[name])
            for dim in declared.type.tensor_type.shape.dim:
                dim.Clear()
            return declared
        return onnx.ValueInfoProto(name=name) if inferred is None else inferred
