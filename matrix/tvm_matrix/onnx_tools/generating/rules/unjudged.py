"""This table lists the calls that ONNX's text allows, and that its checker refuses or no oracle computes.

A failure of TVM on such a model could not be shown to be TVM's, so they are left out.
"""

import re
from collections.abc import Sequence

# Each pattern is looked for in a call's features, joined as in its id.
_UNJUDGED = {
    # The function that defines it has float32 constants, and reshapes by a size that 0 leaves open.
    "MeanVarianceNormalization": "dtype=",
    "GroupNormalization": "empty",
    "RMSNormalization": "dtype=y:",
    "SoftmaxCrossEntropyLoss": "bfloat16",
    "Attention": "dtype=V:",
    # SequenceAt, which reads the result, lacks the type.
    "SplitToSequence": "bfloat16",
    # ONNX's shape inference misreads these.
    "DequantizeLinear": "e8m0",
    # The type float8_e8m0fnu also has no zero to pad with.
    "Pad": "axes:int32|e8m0",
    "Resize": "from-shape=scales|dtype=(bool|string|roi:)",
    # Neither oracle has these types or versions.
    **dict.fromkeys(["Clip", "Gemm"], "opset=1$"),
    "Dropout": "opset=[16]$",
    "GridSample": "string",
    "MaxRoiPool": "float64|bfloat16|opset=22",
    "QLinearMatMul": "float8",
    "ReduceLogSum": "dtype=uint",
    "ReduceLogSumExp": "dtype=uint",
    "Scatter": "complex",
}


def is_unjudged(operator: str, features: Sequence[str]) -> bool:
    return operator in _UNJUDGED and re.search(_UNJUDGED[operator], "+".join(features)) is not None
