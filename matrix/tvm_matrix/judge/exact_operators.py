"""These sets of ONNX's operators bear on how outputs are judged."""

# The shape of their results follows from the values of their operands.
SHAPE_FROM_DATA = frozenset({"NonZero", "Unique", "NonMaxSuppression", "Range", "Compress"})
# These leave an implementation no freedom in rounding.
EXACT_OPERATORS = frozenset({
    "Abs", "ArgMax", "ArgMin", "BitCast", "Cast", "CastLike", "Ceil", "CenterCropPad", "Clip", "Compress",
    "Concat", "Constant", "ConstantOfShape", "DepthToSpace", "DequantizeLinear", "Dropout", "Expand",
    "EyeLike", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool", "Hardmax",
    "Identity", "Max", "MaxPool", "MaxUnpool", "Min", "Mod", "Neg", "OneHot", "OptionalGetElement", "Pad",
    "QuantizeLinear", "ReduceMax", "ReduceMin", "Relu", "Reshape", "ReverseSequence", "Round", "Scatter",
    "ScatterElements", "ScatterND", "SequenceAt", "ConcatFromSequence", "Shape", "Sign", "Size", "Slice",
    "SpaceToDepth", "Split", "Squeeze", "ThresholdedRelu", "Tile", "TopK", "Transpose", "Trilu", "Unique",
    "Unsqueeze", "Where",
})  # fmt: skip
