"""This table lists where onnxruntime, onnx's reference evaluator and ONNX's inferred shapes disagree.

Each is settled from the specification where that is clear, and then only the right answer has a say. Any
other disagreement, listed or not, is unsettled: TVM may agree with either oracle, and the cell says so.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.onnx_tools import exact_integers
from tvm_matrix.onnx_tools.runtimes import OracleRefused
from tvm_matrix.onnx_tools.steps import Results, Step

POOLS = ("MaxPool", "AveragePool", "LpPool")


class Disagreement(NamedTuple):
    operators: Collection[str]
    applies: Callable[[Step], Any]
    reason: str
    # Computes what the specification asks for. None if the specification does not settle it.
    right: Callable[[Step], Results | None] | None = None
    # For an unsettled one, this computes the other reading in place of the reference evaluator.
    other: Callable[[Step], Results | None] | None = None
    # Whether the shape that ONNX infers is another reading still.
    inferred_shape_has_a_say: bool = False


def is_disputed(operators: Collection[str]) -> bool:
    """Whether any of these operators has a row on which the reference evaluator may have no say."""
    return any(row.right and operator in row.operators for row in DISAGREEMENTS for operator in operators)


def disagreement_on(step: Step) -> Disagreement | None:
    """Returns the first row that applies."""
    return next((row for row in DISAGREEMENTS if step.operator in row.operators and row.applies(step)), None)


def _is_same_padded(step: Step) -> bool:
    return bool(step.attribute("auto_pad", b"").startswith(b"SAME"))


def _same_padding(step: Step) -> list[int]:
    """Returns the specification's total padding of each axis, which is negative where windows leave a gap."""
    kernel = step.attribute("kernel_shape")
    strides, dilations = (step.attribute(name) or [1] * len(kernel) for name in ("strides", "dilations"))
    return [
        (size - 1) // stride * stride + (width - 1) * dilation + 1 - size
        for size, width, stride, dilation in zip(
            step.operand(0).shape[2:], kernel, strides, dilations, strict=True
        )
    ]


def _pool_with_explicit_pads(step: Step) -> Results | None:
    """The formulas for `auto_pad` give the same size with and without `ceil_mode`."""
    pads = None
    if _is_same_padded(step):
        totals = [max(total, 0) for total in _same_padding(step)]
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        pads = less + more if step.attribute("auto_pad") == b"SAME_UPPER" else more + less
    explicit = step.with_attributes(auto_pad=None, ceil_mode=None, pads=pads)
    try:
        return explicit.by_onnxruntime_in_float32()
    except OracleRefused:
        # It takes no pad as wide as the kernel, which a dilated window may need.
        return explicit.by_reference()


def _slice_backwards(step: Step) -> Results:
    data, starts, ends, axes, strides = map(step.operand, range(5))
    axes = range(len(starts)) if axes is None else axes
    for row in zip(starts, ends, axes, strides, strict=True):
        start, end, axis, stride = map(int, row)
        size = data.shape[axis]
        start, end = (index + size if index < 0 else index for index in (start, end))
        if stride < 0:
            start, end = min(max(start, 0), size - 1), min(max(end, -1), size - 1)
        else:
            start, end = min(max(start, 0), size), min(max(end, 0), size)
        data = np.take(data, np.array(range(start, end, stride), np.intp), axis)
    return [data]


def _pad_widths(step: Step) -> NDArray[np.int64]:
    """Returns the padding before and after each axis of Pad's input."""
    rank, axes = step.operand(0).ndim, step.operand(3)
    widths = np.zeros((rank, 2), np.int64)
    widths[range(rank) if axes is None else axes] = np.reshape(
        step.attribute("pads", step.operand(1)), (2, -1)
    ).T
    return widths


def _reflects_past_the_edge(step: Step) -> bool:
    if step.attribute("mode") != b"reflect" or not step.operand(0).size:
        return False
    widths = _pad_widths(step)
    return bool(widths.min() >= 0 and (widths.max(axis=1) >= step.operand(0).shape).any())


def _has_recurrent_options(step: Step) -> bool:
    options = (step.attribute(name) for name in ("clip", "activations", "input_forget"))
    return any(options) or step.operand(4) is not None


_ONNXRUNTIME = Step.by_onnxruntime_in_float32

DISAGREEMENTS = (
    Disagreement(
        POOLS,
        lambda step: (
            _is_same_padded(step)
            and min(_same_padding(step)) < 0
            and max(step.attribute("dilations") or [1]) == 1
            and not step.attribute("ceil_mode")
        ),
        "ONNX's formula for SAME gives a negative padding here, which may or may not crop the input.",
        other=_pool_with_explicit_pads,
    ),
    Disagreement(
        POOLS,
        lambda step: step.attribute("auto_pad", b"NOTSET") not in (b"NOTSET", b""),
        "With auto_pad, ONNX's formulas count the dilations, and ceil_mode changes no size.",
        _pool_with_explicit_pads,
    ),
    Disagreement(
        ("AveragePool",),
        lambda step: step.attribute("ceil_mode") and step.attribute("count_include_pad"),
        "ONNX's text does not say whether count_include_pad counts what ceil_mode adds to a window.",
        inferred_shape_has_a_say=True,
    ),
    Disagreement(
        POOLS,
        lambda step: step.attribute("ceil_mode") and step.opset < 22,
        "Before opset 22, ONNX's formula for ceil_mode keeps a last window that starts in the padding, "
        "and runtimes drop it.",
        other=_ONNXRUNTIME,
        inferred_shape_has_a_say=True,
    ),
    Disagreement(
        POOLS,
        lambda step: step.attribute("ceil_mode") or step.operator == "MaxPool",
        "Windows start at the first pad, and MaxPool's indices count through the whole tensor. The reference "
        "evaluator shifts the windows of ceil_mode, and misreads MaxPool's pads and indices.",
        _ONNXRUNTIME,
    ),
    Disagreement(
        ("Slice",),
        lambda step: step.operand(4) is not None and (step.operand(4) < 0).any(),
        "Stepping backwards, ONNX clamps both the start and the end to the last element, and the start to "
        "the first.",
        _slice_backwards,
    ),
    Disagreement(
        (*exact_integers.REDUCTIONS, "Pow"),
        exact_integers.is_large,
        "Arithmetic on integers is exact, and onnxruntime rounds it to float64.",
        exact_integers.exact_result,
    ),
    Disagreement(
        ("Pad",),
        _reflects_past_the_edge,
        "ONNX's own example reflects again at the far edge, where onnxruntime refuses so wide a pad.",
        lambda step: [np.pad(step.operand(0), _pad_widths(step), "reflect")],
    ),
    Disagreement(
        ("Softmax", "LogSoftmax", "Hardmax"),
        lambda step: step.opset < 13,
        "Before opset 13, the input is flattened to a matrix at the axis. The reference evaluator uses the "
        "one axis.",
        _ONNXRUNTIME,
    ),
    Disagreement(
        ("BatchNormalization",),
        lambda step: 7 <= step.opset < 14 and len(step.node.output) == 1,
        "With one output it uses the given mean and variance. The reference evaluator mixes in the batch's.",
        _ONNXRUNTIME,
    ),
    Disagreement(
        ("RNN", "GRU", "LSTM"),
        _has_recurrent_options,
        "The reference evaluator ignores clip, activations, input_forget and sequence_lens.",
        _ONNXRUNTIME,
    ),
    Disagreement(
        ("ConvTranspose",),
        lambda step: _is_same_padded(step) and step.attribute("group", 1) == 1,
        "For SAME, ONNX's text asks for the input's size times the stride, and its shape inference gives "
        "less where the stride is wider than the kernel.",
        inferred_shape_has_a_say=True,
    ),
    Disagreement(
        ("ConvTranspose",),
        lambda step: step.attribute("group", 1) > 1,
        "Each group has its own weights and biases. The reference evaluator may take those of another.",
        _ONNXRUNTIME,
    ),
    Disagreement(
        ("Attention",),
        lambda step: any(step.node.output[3:]),
        "A masked score is minus infinity in ONNX's tests, and the lowest float in onnxruntime.",
        other=Step.by_reference,
    ),
    Disagreement(
        ("Resize",),
        lambda step: step.opset > 10 and step.operand(3) is None and np.any(step.operand(2) % 1),
        "ONNX's text defines the scale as the ratio of the sizes, and its tests use the scale as given.",
        inferred_shape_has_a_say=True,
    ),
)
