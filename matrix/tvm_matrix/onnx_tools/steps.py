"""A step is one node with the values of its operands. This module runs a step on each oracle."""

import contextlib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.numeric import is_float
from tvm_matrix.onnx_tools import runtimes
from tvm_matrix.onnx_tools.graphs import attribute_of, declare, default_opset
from tvm_matrix.onnx_tools.onnx_models import MAX_SETTING
from tvm_matrix.onnx_tools.onnx_weights import is_external, read_weight

# One for each of a node's outputs that has a name: an array, a list for a sequence, or None.
Results: TypeAlias = list[Any]


@dataclass(frozen=True)
class Step:
    node: onnx.NodeProto
    # By name. A large weight stays a TensorProto that refers to the store, and is read only when it is used.
    values: Mapping[str, Any]
    # The model that the node is from, which gives the opsets.
    model: onnx.ModelProto

    @property
    def operator(self) -> str:
        """The operator is empty outside ONNX's own domain, because our tables know no other."""
        return self.node.op_type if self.node.domain in ("", "ai.onnx") else ""

    @property
    def opset(self) -> int:
        return default_opset(self.model)

    def attribute(self, name: str, default: Any = None) -> Any:
        return attribute_of(self.node, name, default)

    def operand(self, position: int) -> Any:
        """Returns the operand's value, or None if the node leaves it out."""
        name = self.node.input[position] if position < len(self.node.input) else ""
        value = self.values[name] if name else None
        return read_weight(value) if isinstance(value, onnx.TensorProto) else value

    def with_operands(self, operands: Mapping[int, NDArray[Any]]) -> Self:
        node, values = deepcopy(self.node), dict(self.values)
        for position, array in operands.items():
            # The name is new, because a node may take one tensor twice.
            node.input[position] = f"tvm-matrix-operand-{position}"
            values[node.input[position]] = np.asarray(array)
        return replace(self, node=node, values={name: values[name] for name in node.input if name})

    def with_attributes(self, **attributes: Any) -> Self:
        """An attribute that is None is removed."""
        kept = [item for item in self.node.attribute if item.name not in attributes]
        node = helper.make_node(self.node.op_type, self.node.input, self.node.output, **attributes)
        node.attribute.extend(kept)
        return replace(self, node=node)

    @cached_property
    def inferred(self) -> list[onnx.TypeProto]:
        """Returns the type of each result, as far as ONNX infers it."""
        model, feed = self._alone(settings_as_constants=True)
        with contextlib.suppress(Exception):  # an operand of a type that cannot be declared, or a bad node
            model.graph.input.extend(_declared(name, value) for name, value in feed.items())
            model = onnx.shape_inference.infer_shapes(model)
        return [value.type for value in model.graph.output]

    def by_onnxruntime(self) -> Results | None:
        """Returns None if onnxruntime lacks the kernel or a type. Any other refusal is raised."""
        return self._onnxruntime_results

    @cached_property
    def _onnxruntime_results(self) -> Results | None:
        model, feed = self._alone()
        dtypes = [_dtype_of(inferred) for inferred in self.inferred]
        # Its Python interface takes no type that numpy lacks, and returns only the bits of such a type.
        if any(dtype is not None and dtype.isbuiltin == 2 for dtype in dtypes) or not all(
            isinstance(value, np.ndarray) and value.dtype.isbuiltin != 2 for value in feed.values()
        ):
            return None
        model.graph.input.extend(declare(name, value) for name, value in feed.items())
        try:
            return runtimes.run_onnxruntime(model, feed)
        except runtimes.OracleRefused as error:
            if runtimes.is_beyond_onnxruntime(error, model):
                return None
            raise

    def by_onnxruntime_in_float32(self) -> Results | None:
        """Runs on onnxruntime, and computes in float32 a float type for which it has no kernel."""
        if (results := self.by_onnxruntime()) is not None:
            return results
        operands = {at: self.operand(at) for at, name in enumerate(self.node.input) if name}
        floats = {at: array.astype(np.float32) for at, array in operands.items() if is_float(array)}
        results = self.with_operands(floats).by_onnxruntime()
        return results and self._with_inferred_dtypes(results)

    def by_reference(self) -> Results | None:
        """Returns None if the reference evaluator raises, as it does for much that it lacks."""
        return self._reference_results

    @cached_property
    def _reference_results(self) -> Results | None:
        model, feed = self._alone()
        # An operator that ONNX defines by a function may need the types of its operands.
        model.graph.input.extend(_declared(name, value) for name, value in feed.items())
        try:
            return self._with_inferred_dtypes(runtimes.run_reference(model, feed))
        except BadInput:
            raise
        except Exception:
            return None

    def _with_inferred_dtypes(self, results: Results) -> Results:
        """numpy widens types where ONNX does not."""
        return [
            np.asarray(result, _dtype_of(inferred)) if isinstance(result, np.ndarray | np.generic) else result
            for result, inferred in zip(results, self.inferred, strict=True)
        ]

    def _alone(self, settings_as_constants: bool = False) -> tuple[onnx.ModelProto, dict[str, Any]]:
        """Returns a model of this node with no inputs declared yet, and the values to feed it."""
        model = onnx.ModelProto(
            ir_version=max(self.model.ir_version, 4), opset_import=self.model.opset_import
        )
        graph, feed = model.graph, {}
        graph.name = "step"
        graph.node.append(self.node)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.node.output if name)
        for name, value in self.values.items():
            if isinstance(value, onnx.TensorProto):
                graph.initializer.append(value)
                graph.initializer[-1].name = name
            elif settings_as_constants and isinstance(value, np.ndarray) and value.size <= MAX_SETTING:
                graph.initializer.append(onnx.numpy_helper.from_array(value, name))
            else:
                feed[name] = value
        return model, feed


def value_of(tensor: onnx.TensorProto) -> Any:
    """Returns a constant as a step takes it."""
    return tensor if is_external(tensor) else onnx.numpy_helper.to_array(tensor)


def _declared(name: str, value: Any) -> onnx.ValueInfoProto:
    return declare(name, value) if isinstance(value, np.ndarray) else onnx.ValueInfoProto(name=name)


def _dtype_of(inferred: onnx.TypeProto) -> np.dtype[Any] | None:
    code = inferred.tensor_type.elem_type
    return helper.tensor_dtype_to_np_dtype(code) if code else None
