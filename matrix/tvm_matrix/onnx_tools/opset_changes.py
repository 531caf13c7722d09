"""These tables say what each operator's versions after opset 13 changed. A test checks them against onnx.

The tables give the operators by the opset of their new version. A version that is in none of them counts as
a change of meaning. The sorting is model-labelled, from the differences between the schemas' texts.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import onnx

from tvm_matrix.onnx_tools.graphs import attribute_of

Types: TypeAlias = Mapping[str, onnx.TypeProto.Tensor]
Condition: TypeAlias = Callable[[onnx.NodeProto, Types], bool]

# Many operators changed their meaning in this opset.
FLOOR = 13

# The text is word for word the same, and only the types differ.
NEW_TYPES = {
    14: "CumSum Identity Relu",
    15: "Pow",
    16: "GreaterOrEqual Identity If LeakyRelu LessOrEqual PRelu Scan Where",
    19: "Constant Equal Identity If Loop Reshape Scan Shape Size",
    20: "ConstantOfShape IsInf IsNaN",
    21: "Cast CastLike Constant ConstantOfShape Flatten Identity If Loop Pad QLinearMatMul Reshape Scan "
    "Shape Size Squeeze Unsqueeze",
    22: "Acos Acosh Asin Asinh Atan Atanh Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det Elu GRU "
    "GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish "
    "InstanceNormalization LpNormalization MaxRoiPool MaxUnpool Mish Multinomial "
    "NegativeLogLikelihoodLoss RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike "
    "RoiAlign Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu",
    23: "Cast CastLike Constant ConstantOfShape Flatten Identity If Loop Pad Reshape Scan Shape Size "
    "Transpose",
    24: "Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad Reshape Scan Shape Size "
    "SplitToSequence Squeeze TopK Transpose Unsqueeze",
    25: "Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad Reshape Scan "
    "Shape Size Squeeze Unsqueeze",
    28: "Cast Celu Compress DepthToSpace DequantizeLinear Einsum OneHot Optional OptionalGetElement "
    "OptionalHasElement ReduceLogSum ReduceLogSumExp ReverseSequence Unique",
}
# The text is reworded, or has new inputs and attributes. A node valid in both versions means the same.
EXTENDED = {
    14: "Add Div GRU LSTM Mul RNN Reshape Sub",
    15: "BatchNormalization Shape",
    16: "Loop ScatterElements ScatterND",
    18: "LpPool OptionalGetElement OptionalHasElement Pad ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
    "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare Resize Split",
    19: "Cast CastLike DequantizeLinear QuantizeLinear",
    20: "ReduceMax ReduceMin",
    21: "DequantizeLinear QuantizeLinear Transpose",
    22: "Dropout EyeLike LSTM",
    23: "DequantizeLinear QuantizeLinear Squeeze Unsqueeze",
    25: "QuantizeLinear Transpose",
    27: "Range",
    28: "QuantizeLinear SpaceToDepth",
    29: "GatherND",
}
# A node that is valid in both versions may mean something else.
CHANGED = {
    16: "RoiAlign",
    20: "DFT GridSample",
    21: "GroupNormalization",
    24: "Attention",
    25: "Attention",
    28: "BitShift Mod",
    29: "CausalConvWithState HammingWindow LinearAttention MeanVarianceNormalization",
}


def _has(attribute: str, *values: object) -> Condition:
    return lambda node, _: attribute_of(node, attribute, None) in values


def _may_give_fnuz(node: onnx.NodeProto, types: Types) -> bool:
    code = types[node.output[0]].elem_type if node.output[0] in types else 0
    return code in (0, onnx.TensorProto.FLOAT8E4M3FNUZ, onnx.TensorProto.FLOAT8E5M2FNUZ)


def _may_take_no_matrix(node: onnx.NodeProto, types: Types) -> bool:
    return node.input[0] not in types or len(types[node.input[0]].shape.dim) != 2


# The meaning changed only for the nodes that meet the condition, which onnx's checker cannot see.
CHANGED_FOR: dict[tuple[str, int], Condition] = {
    ("BatchNormalization", 14): lambda node, _: len(node.output) > 1,
    ("ScatterElements", 18): _has("reduction", b"max", b"min"),
    ("ScatterND", 18): _has("reduction", b"max", b"min"),
    ("AveragePool", 19): _has("ceil_mode", 1),
    ("Pad", 19): _has("mode", b"wrap"),
    ("Resize", 19): _has("coordinate_transformation_mode", b"half_pixel_symmetric"),
    ("AveragePool", 22): _has("ceil_mode", 1),
    ("LpPool", 22): _has("ceil_mode", 1),
    ("MaxPool", 22): _has("ceil_mode", 1),
    # Infinity now saturates to the largest value of a FNUZ type, and no longer becomes NaN.
    ("Cast", 24): _may_give_fnuz,
    ("CastLike", 24): _may_give_fnuz,
    ("QuantizeLinear", 24): _may_give_fnuz,
    ("Gemm", 29): _may_take_no_matrix,
    ("ScatterElements", 29): _has("reduction", b"mean"),
    ("ScatterND", 29): _has("reduction", b"mean"),
}


def means_the_same(node: onnx.NodeProto, version: int, types: Types) -> bool:
    """Whether a node that is valid in this version of its operator and in the one before means the same."""
    if changed_for := CHANGED_FOR.get((node.op_type, version)):
        return not changed_for(node, types)
    return any(node.op_type in table.get(version, "").split() for table in (NEW_TYPES, EXTENDED))
