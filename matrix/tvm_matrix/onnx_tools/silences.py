"""This module finds where ONNX does not settle a step's values, although it does not call them undefined.

The oracles still give values there, mostly by numpy's and C's habits. A generated case may differ from
those without being wrong, so such a difference is marked and counted apart.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import onnx

from tvm_matrix.judge.numeric import is_float
from tvm_matrix.onnx_tools.runtimes import OracleRefused
from tvm_matrix.onnx_tools.steps import Results, Step

# These move or choose values, and compute nothing from them.
_MOVING = frozenset({
    "Compress", "Concat", "ConcatFromSequence", "Constant", "ConstantOfShape", "DepthToSpace", "Expand",
    "EyeLike", "Flatten", "Gather", "GatherElements", "GatherND", "Identity", "Pad", "Reshape",
    "ReverseSequence", "SequenceAt", "SequenceConstruct", "SequenceErase", "SequenceInsert", "Shape", "Size",
    "Slice", "SpaceToDepth", "Split", "SplitToSequence", "Squeeze", "Tile", "Transpose", "Unsqueeze", "Where",
})  # fmt: skip
# IEEE 754 or the operator's own text says what these do with NaN.
_SETTLED_ON_NAN = _MOVING | {
    "Abs", "Add", "Cast", "CastLike", "Ceil", "Div", "Equal", "Floor", "Greater", "GreaterOrEqual", "IsInf",
    "IsNaN", "Less", "LessOrEqual", "Mod", "Mul", "Neg", "NonZero", "Reciprocal", "Round", "Sqrt", "Sub",
    "Sum", "Trilu",
}  # fmt: skip
# An infinity has its place in an order, and these functions have a limit there.
_SETTLED_ON_INFINITY = _SETTLED_ON_NAN | {
    "ArgMax", "ArgMin", "Atan", "Erf", "Exp", "Log", "Max", "Min", "ReduceMax", "ReduceMin", "Relu",
    "Sigmoid", "Sign", "Tanh", "TopK",
}  # fmt: skip
# The exact result of these may not fit the type of their integer operands.
_ARITHMETIC = frozenset({
    "Abs", "Add", "CumSum", "Einsum", "Gemm", "MatMul", "Mul", "Neg", "PRelu", "ScatterElements", "ScatterND",
    "Shrink", "Sub",
})  # fmt: skip
# ONNX defines these by formulas on real numbers, and does not say how an integer result is rounded.
_REAL_VALUED = frozenset({
    "Erf", "Gemm", "Pow", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "Resize", "Shrink",
    "Upsample",
})  # fmt: skip
_OPSETS_OF_ONNXRUNTIME = range(7, 29)


def silence_on(step: Step, results: Results) -> str | None:
    """Returns a sentence on why ONNX does not settle the values of this step, if it does not."""
    operator = step.operator or step.node.op_type
    for arrays in (step.values.values(), results):
        floats = [one.astype(complex) for one in arrays if isinstance(one, np.ndarray) and is_float(one)]
        if operator not in _SETTLED_ON_NAN and any(np.isnan(one).any() for one in floats):
            return f"ONNX does not say how {operator} treats NaN."
        if operator not in _SETTLED_ON_INFINITY and any(np.isinf(one).any() for one in floats):
            return f"ONNX does not say how {operator} treats an infinity."
    if operator == "RoiAlign" and step.attribute("mode") == b"max":
        return "ONNX does not say what RoiAlign takes the maximum of."
    if operator in ("Resize", "Upsample") and _lies_between_two_pixels(step, results[0]):
        return f"ONNX does not say how {operator} rounds a coordinate that lies on the border of two pixels."
    if step.attribute("reduction", b"none") != b"none" and results[0].dtype.kind in "bO":
        return f"ONNX does not say how {operator} reduces values that are no numbers."
    if operator in _ARITHMETIC | _REAL_VALUED and results[0].dtype.kind in "iu":
        return _on_integers(step, results[0])
    return None


def _lies_between_two_pixels(step: Step, result: Any) -> bool:
    """Whether the nearest pixel depends on the last bit of a ratio of sizes that no float holds."""
    if step.attribute("mode", b"nearest") != b"nearest":
        return False
    old = step.operator == "Upsample" or step.opset < 11
    transformation = b"asymmetric" if old else step.attribute("coordinate_transformation_mode", b"half_pixel")
    border = Fraction(0 if old or step.attribute("nearest_mode") in (b"floor", b"ceil") else 1, 2)
    shift = Fraction(1, 2) if b"half_pixel" in transformation else 0
    corners = int(transformation == b"align_corners")
    for before, after in zip(step.operand(0).shape, result.shape, strict=True):
        ratio = Fraction(before - corners, max(after - corners, 1))
        is_exact = ratio.numerator == 1 or ratio.denominator.bit_count() == 1
        if not is_exact and any(((at + shift) * ratio - shift) % 1 == border for at in range(1, after)):
            return True
    return False


def _on_integers(step: Step, result: Any) -> str | None:
    # A float64 is exact enough to tell a result that has wrapped round from one that has not.
    operands = (0, 2) if step.operator.startswith("Scatter") else range(len(step.node.input))
    settings = step.operator in ("CumSum", "Resize", "Upsample") or step.operator.startswith("Reduce")
    reals = {at: step.operand(at).astype(float) for at in ([0] if settings else operands)}
    real = step.with_operands(reals).by_reference()
    if real is None or real[0].shape != result.shape or np.allclose(real[0], result, rtol=1e-12, atol=1e-9):
        return None
    return f"ONNX does not say how {step.operator} rounds or wraps a result that its integer type lacks."


def by_onnxruntime_nearby(step: Step) -> Results | None:
    """Computes a step that onnxruntime lacks, in a type and at an opset that it has.

    This only confirms another oracle. Where the two differ, the change of type or opset may be the cause.
    """
    opset = min(max(step.opset, _OPSETS_OF_ONNXRUNTIME[0]), _OPSETS_OF_ONNXRUNTIME[-1])
    imports = [onnx.helper.make_opsetid("", opset)]
    moved = replace(step, model=onnx.ModelProto(ir_version=step.model.ir_version, opset_import=imports))
    operands = {at: step.operand(at) for at, name in enumerate(step.node.input) if name}
    if not all(isinstance(one, np.ndarray) and one.dtype.kind != "c" for one in operands.values()):
        return None
    large = any(
        one.dtype.kind in "iu" and np.abs(one.astype(float)).max(initial=0) > 2**24
        for one in operands.values()
    )
    for integer in (None, np.int64) if large else (None, np.int64, np.int32, np.float32):
        first = operands[0].dtype if operands else None
        wider = {
            at: one.astype(np.float32) if is_float(one) else one.astype(integer or one.dtype)
            for at, one in operands.items()
            if is_float(one) or (one.dtype == first and one.dtype.kind != "O")
        }
        try:
            if results := moved.with_operands(wider).by_onnxruntime():
                return results
        except OracleRefused:
            continue
    return None
