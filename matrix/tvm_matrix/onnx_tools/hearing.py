"""This module hears the oracles on one step, and decides which of them have a say."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
import onnx

from tvm_matrix.judge.exact_operators import EXACT_OPERATORS
from tvm_matrix.judge.numeric import errors, is_float, magnitudes
from tvm_matrix.onnx_tools.disagreements import POOLS, Disagreement, disagreement_on, is_disputed
from tvm_matrix.onnx_tools.graphs import operators_within
from tvm_matrix.onnx_tools.onnx_models import fixed_shape
from tvm_matrix.onnx_tools.runtimes import OracleRefused
from tvm_matrix.onnx_tools.silences import by_onnxruntime_nearby, silence_on
from tvm_matrix.onnx_tools.steps import Results, Step

Voice: TypeAlias = Literal["onnxruntime", "reference", "inference"]
_NAMES = {"reference": "onnx's reference evaluator", "inference": "ONNX's shape inference"}
# The reference evaluator is asked for a second opinion on up to this many values in one tensor.
_MAX_VALUES = 2**20
# It computes these in a Python loop over the result, which is slow for far fewer.
_LOOPED = {*POOLS, "ConvTranspose", "DeformConv", "GridSample", "RoiAlign", "Resize", "LRN", "Col2Im", "STFT"}
_MAX_LOOPED_VALUES = 2**13


class Stuck(Exception):
    """No oracle that has a say can compute a step."""


@dataclass
class Hearing:
    """Gives the results of each step of one walk, and keeps what the oracles disagreed on."""

    # Whose results are taken where a disagreement is unsettled. None asks for no second opinion.
    followed: Voice | None
    # The sentences on each step where onnxruntime is wrong, and on each that is unsettled.
    corrections: dict[str, None] = field(default_factory=dict)
    unsettled: dict[str, None] = field(default_factory=dict)
    dissenters: set[Voice] = field(default_factory=set)
    # A strict hearing also keeps a sentence on each step whose values neither ONNX nor two oracles settle.
    strict: bool = False
    silences: dict[str, None] = field(default_factory=dict)

    def results_of(self, step: Step, doubtful: bool) -> Results:
        """`doubtful` says that some results are undefined, so that a difference there would mean nothing."""
        row = disagreement_on(step)
        results = self._heard(step, row, doubtful)
        if self.strict:
            silence = silence_on(step, results)
            if not (silence or doubtful or (row and row.right) or _is_confirmed(step, row, results)):
                silence = f"No two oracles agree on {step.node.op_type} here."
            self.silences |= {silence: None} if silence else {}
        return results

    def _heard(self, step: Step, row: Disagreement | None, doubtful: bool) -> Results:
        if row and row.right:
            return self._settled(step, row)
        try:
            results = step.by_onnxruntime()
        except OracleRefused:
            if not (row and row.other and (results := row.other(step))):
                raise
            # With one reading missing, only the shape is known.
            self.corrections[f"Only the shape of {step.operator} is judged here. {row.reason}"] = None
            return [np.ma.MaskedArray(result, True) for result in results]
        if results is None:
            # A body may hold an operator on which the reference evaluator has no say.
            if not is_disputed(operators_within(step.node) - {step.node.op_type}):
                results = row.other(step) if row and row.other else step.by_reference()
            if results is None:
                raise Stuck(f"no oracle can compute {step.node.op_type}")
        elif self.followed and not doubtful:
            for voice, other in _second_opinions(step, row, results).items():
                self.dissenters.add(voice)
                known = f"ONNX does not settle {step.node.op_type} here, so either reading passes."
                unknown = (
                    f"onnxruntime and {_NAMES[voice]} disagree on {step.node.op_type}. "
                    "That is unsettled, so either passes."
                )
                self.unsettled[f"{known} {row.reason}" if row else unknown] = None
                results = other if voice == self.followed else results
        return results

    def _settled(self, step: Step, row: Disagreement) -> Results:
        assert row.right
        if (results := row.right(step)) is None:
            raise Stuck(f"no oracle that has a say can compute {step.operator}")
        if row.right is not Step.by_onnxruntime_in_float32:
            try:
                theirs = step.by_onnxruntime()
            except OracleRefused:
                theirs = []
            if theirs is not None and not agree(results, theirs):
                said = f"onnxruntime departs from ONNX's text on {step.operator}, so the text is followed."
                self.corrections[f"{said} {row.reason}"] = None
        return results


def agree(first: Any, second: Any) -> bool:
    """Whether two results, or lists of them, are the same but for rounding."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(agree, first, second))
    if not isinstance(first, np.ndarray) or not isinstance(second, np.ndarray):
        return first is second
    if first.shape != second.shape:
        return False
    if not is_float(first):
        return bool(np.array_equal(first, second))
    rtol, atol = (1e-4, 1e-5) if first.itemsize > 2 else (1e-2, 1e-2)
    sizes = magnitudes(first)
    return bool(np.all(errors(first, second) <= rtol * sizes + atol * sizes.max(initial=0)))


def _is_confirmed(step: Step, row: Disagreement | None, results: Results) -> bool:
    """Whether two oracles agree on the step, or the only one that has it is also its definition."""
    if not step.operator or not all(isinstance(one, np.ndarray) for one in (*step.values.values(), *results)):
        # onnxruntime defines the operators of its own domain, and a sequence only holds tensors.
        return True
    first = step.by_onnxruntime() or by_onnxruntime_nearby(step)
    second = row.other(step) if row and row.other else step.by_reference()
    if first is None or second is None:
        # The text of an exact operator leaves no choice, so one oracle is enough.
        return step.operator in EXACT_OPERATORS
    return agree(
        second, [np.asarray(one).astype(like.dtype) for one, like in zip(first, second, strict=True)]
    )


def _second_opinions(step: Step, row: Disagreement | None, results: Results) -> dict[Voice, Results]:
    """Returns the other oracles' results, where they differ from onnxruntime's."""
    opinions: dict[Voice, Results | None] = {}
    if row and row.other:
        opinions["reference"] = row.other(step)
    elif _suits_the_reference(step, results):
        theirs = step.by_reference()
        # It computes formulas as they are written, so that they overflow on the way to a finite result.
        overflowed = _is_finite([*step.values.values(), *results]) and not _is_finite(theirs or [])
        opinions["reference"] = None if overflowed else theirs
    if row is None or row.inferred_shape_has_a_say:
        keeps_values = step.operator in POOLS
        opinions["inference"] = [
            _in_inferred_shape(result, inferred, keeps_values)
            for result, inferred in zip(results, step.inferred, strict=True)
        ]
    return {voice: other for voice, other in opinions.items() if other and not agree(results, other)}


def _suits_the_reference(step: Step, results: Results) -> bool:
    tensors = [*step.values.values(), *results]
    small = all(isinstance(tensor, np.ndarray) and tensor.size <= _MAX_VALUES for tensor in tensors)
    small = small and (step.operator not in _LOOPED or results[0].size <= _MAX_LOOPED_VALUES)
    return small and operators_within(step.node) == {step.operator}


def _is_finite(arrays: Results) -> bool:
    return all(
        np.isfinite(array).all() for array in arrays if isinstance(array, np.ndarray) and is_float(array)
    )


def _in_inferred_shape(result: Any, inferred: onnx.TypeProto, keeps_values: bool) -> Any:
    """Returns the result in the inferred shape, with the values that are then unknown masked."""
    shape = fixed_shape(inferred)
    if shape is None or np.shape(result) == shape:
        return result
    other = np.ma.MaskedArray(np.zeros(shape, result.dtype), True)
    if keeps_values:
        shared = tuple(slice(min(sizes)) for sizes in zip(shape, result.shape, strict=True))
        other[shared] = result[shared]
    return other
