"""This module rewrites a model so that each run rounds differently, as correct implementations do.

Wherever an operator leaves freedom in rounding, its result is multiplied by random factors close to 1. An
operator that adds many terms also gets that on its operand, so the effect follows the size of the terms,
even where they cancel. Exact operators get nothing, so a tie that ONNX defines stays as it is.
"""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import onnx
from onnx import TensorProto
from onnx.helper import make_node

from tvm_matrix.judge.exact_operators import EXACT_OPERATORS
from tvm_matrix.onnx_tools.allowed_values import Shape
from tvm_matrix.onnx_tools.graphs import attribute_of
from tvm_matrix.onnx_tools.onnx_models import declare_shapes, fixed_shape

# The shaking is this much stronger than real rounding, so that a few runs meet every tie that could flip.
_AMPLIFICATION = 4
_EPSILON: dict[int, float] = {TensorProto.FLOAT: 2.0**-23, TensorProto.FLOAT16: 2.0**-10 / _AMPLIFICATION}
# Correctly rounded. Only fusing or regrouping them with a sum changes a result.
_ARITHMETIC = {"Add", "Sub", "Mul", "Div", "Sqrt", "Reciprocal", "Sum", "LeakyRelu", "PRelu"}
_ADDING = {"Add", "Sub", "Sum"}
_CONTRACTIONS = {"MatMul", "Gemm", "Einsum", "FusedMatMul", "CumSum", "DFT", "STFT", "Det"}
_CONVOLUTIONS = {"Conv", "ConvTranspose", "DeformConv"}
_REDUCTIONS = {"ReduceSum", "ReduceMean", "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum"}
_REDUCTIONS |= {"ReduceLogSumExp", "ReduceProd", "AveragePool", "GlobalAveragePool", "LpPool"}
_NORMS = {"LayerNormalization", "InstanceNormalization", "GroupNormalization", "MeanVarianceNormalization"}
_NORMS |= {"RMSNormalization", "LpNormalization", "BatchNormalization", "LSTM", "GRU", "RNN", "Attention"}
# They round their coordinates, which are as large as the image.
_INTERPOLATIONS = {"Resize", "Upsample", "GridSample", "RoiAlign"}
# Approximated to an absolute error, or computed from terms of about 1, however small their result is.
_ABSOLUTE = {"Sigmoid", "Tanh", "Erf", "Gelu", "Softplus", "Mish", "Elu", "Selu", "Celu", "LogSoftmax"}
_ABSOLUTE |= {"Sin", "Cos", "Log", "Asinh", "Acosh", "Atanh", "Sinh", "Asin", "Acos", "HardSigmoid"}
# They give integers, from a float that they compute themselves out of this operand.
_QUANTISERS = {"DynamicQuantizeLinear": 0, "QLinearConv": 6, "QLinearMatMul": 6}
_UNKNOWN_TERMS = 1024


def shaken(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> onnx.ModelProto | None:
    """Returns the rewritten model, or None if it leaves no freedom in rounding."""
    copy = deepcopy(model)
    shaker = _Shaker(copy, inputs)
    nodes = [new for node in model.graph.node for new in shaker.rewritten(node)]
    if len(nodes) == len(model.graph.node):
        return None
    del copy.graph.node[:]
    copy.graph.node.extend(nodes)
    return copy


class _Shaker:
    def __init__(self, model: onnx.ModelProto, inputs: Mapping[str, Any]) -> None:
        self._types = _types_of(model, inputs)
        self._count = 0
        nodes = model.graph.node
        self._added = {name for node in nodes if node.op_type in _ADDING for name in node.input}
        # Arithmetic on shapes must stay exact, even where it is done in floats.
        self._from_shapes: set[str] = set()
        data = set(inputs)
        for node in nodes:
            if node.op_type not in ("Shape", "Size") and not data.isdisjoint(node.input):
                data.update(node.output)
            elif node.op_type in ("Shape", "Size") or not self._from_shapes.isdisjoint(node.input):
                self._from_shapes.update(node.output)

    def rewritten(self, original: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
        node, operator = deepcopy(original), original.op_type
        if operator in EXACT_OPERATORS or not node.input or _is_nearest(node):
            yield node
            return
        terms = self._terms(node)
        units = max(2.0, math.sqrt(terms) / 4)
        position = _QUANTISERS.get(operator, 0 if terms > 1 else None)
        if position is not None and (operand := node.input[position]) in self._types:
            node.input[position] = self._new_name()
            yield from self._shaking(operand, node.input[position], operand, units, absolute=False)
        after: list[onnx.NodeProto] = []
        for index, name in enumerate(original.output):
            if name in self._types and self._may_round(operator, name):
                node.output[index] = self._new_name()
                after += self._shaking(node.output[index], name, name, units, operator in _ABSOLUTE)
        yield from (node, *after)

    def _may_round(self, operator: str, result: str) -> bool:
        if operator not in _ARITHMETIC:
            return operator not in _QUANTISERS
        # Implementations differ in whether they round each step to 16 bits.
        in_16_bits = self._types[result][0] == TensorProto.FLOAT16
        return result not in self._from_shapes and (in_16_bits or result in self._added)

    def _terms(self, node: onnx.NodeProto) -> float:
        """Returns how many values go into each sum, or 1 if it makes none."""
        operator = node.op_type
        first, *others = (self._types.get(name, (0, None))[1] for name in node.input)
        result = self._types.get(node.output[0], (0, None))[1]
        if operator in _CONVOLUTIONS:
            return max(2, math.prod(others[0][1:])) if others and others[0] else _UNKNOWN_TERMS
        if operator in _REDUCTIONS and first and result is not None:
            return max(2, math.prod(first) / max(1, math.prod(result)))
        if operator in _INTERPOLATIONS:
            return (4 * max(first)) ** 2 if first else _UNKNOWN_TERMS
        if operator in ("MatMul", "FusedMatMul") and first:
            return max(2, first[-1])
        if operator in _CONTRACTIONS and first:
            return max(2, *first)
        if operator in _NORMS and first:
            return max(2, math.prod(first[2:]), first[-1])
        return _UNKNOWN_TERMS if operator in _CONTRACTIONS | _REDUCTIONS | _NORMS else 1

    def _shaking(
        self, source: str, result: str, like: str, units: float, absolute: bool
    ) -> list[onnx.NodeProto]:
        code = self._types[like][0]
        # Sums in 16 bits are done in 32 by correct implementations, so their length adds nothing.
        reach = _AMPLIFICATION * _EPSILON[code] * (units if code == TensorProto.FLOAT else 1)
        scaled, factor, shift = self._new_name() if absolute else result, self._new_name(), self._new_name()
        nodes = [
            *self._random(source, factor, code, 1 - reach, 1 + reach),
            make_node("Mul", [source, factor], [scaled]),
        ]
        if absolute:
            nodes += [
                *self._random(source, shift, code, -reach / 2, reach / 2),
                make_node("Add", [scaled, shift], [result]),
            ]
        return nodes

    def _random(self, like: str, result: str, code: int, low: float, high: float) -> list[onnx.NodeProto]:
        drawn = self._new_name()
        seed = float(self._count)
        return [
            make_node(
                "RandomUniformLike", [like], [drawn], dtype=TensorProto.FLOAT, low=low, high=high, seed=seed
            ),
            make_node("Cast", [drawn], [result], to=code),
        ]

    def _new_name(self) -> str:
        self._count += 1
        return f"tvm-matrix-shaken-{self._count}"


def _is_nearest(node: onnx.NodeProto) -> bool:
    mode = attribute_of(node, "mode", None)
    return mode == b"nearest" or (mode is None and node.op_type in ("Resize", "Upsample"))


def _types_of(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> dict[str, tuple[int, Shape | None]]:
    """Returns the element type of each tensor that can be shaken, and its shape if that is inferred."""
    concrete = deepcopy(model)
    declare_shapes(concrete, {name: value for name, value in inputs.items() if hasattr(value, "shape")})
    graph = onnx.shape_inference.infer_shapes(concrete, data_prop=True).graph
    constants = {tensor.name: (tensor.data_type, tuple(tensor.dims)) for tensor in graph.initializer}
    types = constants | {
        value.name: (value.type.tensor_type.elem_type, fixed_shape(value.type))
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    return {name: found for name, found in types.items() if found[0] in _EPSILON}
