"""This module judges the outputs of a program that ran, in each draw of its inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm_matrix.judge.decision import Decision, not_judged
from tvm_matrix.judge.exact_operators import EXACT_OPERATORS, SHAPE_FROM_DATA
from tvm_matrix.judge.numeric import Tolerance, ToleranceOf, errors, is_float, largest_error_text, magnitudes
from tvm_matrix.judge.readings import compare_draw
from tvm_matrix.model import CaseInfo, Draw, Expectation, Mismatch, Noise, Observation, Tensor
from tvm_matrix.values import to_array

# With no tolerance given, the absolute one is at most this part of the largest expected value.
_PART_OF_LARGEST = 1e-3
# Noise beyond this part of the mean expected value would let a wrong result through.
_SWAMPED = 0.5
# A match is a pass only if ONNX defines this part of some output. A stray value or two say too little.
_ENOUGH_DEFINED = 0.1
# TVM sums in order, and PyTorch in blocks, which rounds less.
_TIMES_EAGER_ERROR = 16


def decide_outputs(case: CaseInfo, expectation: Expectation, observation: Observation) -> Decision:
    draws, actual = _draws(expectation, observation), (observation.outputs, *observation.further)
    if not draws or observation.outputs is None or len(actual) < len(draws):
        return Decision("broken", "There are no outputs to compare.")
    compared = [
        (number, one)
        for number, (draw, outputs) in enumerate(zip(draws, actual, strict=False))
        for one in compare_draw(draw, outputs or (), tolerances(expectation, draw.noise))
    ]
    found = [_placed(case, mismatch, number) for number, one in compared for mismatch in one.mismatches]
    if found:
        mismatch = min(found, key=lambda mismatch: mismatch.aspect == "rounding")
        of_values = {"values", "rounding", *(["shape"] if SHAPE_FROM_DATA & set(case.operators) else [])}
        if expectation.unspecified and all(one.aspect in of_values for one in found):
            summary = mismatch.summary.replace("rounding", "values", 1)
            mismatch = mismatch.model_copy(update={"aspect": "unspecified", "summary": summary})
            return Decision(
                "wrong", f"Unlike the oracles in the {summary}. {expectation.unspecified}", mismatch
            )
        lead = "Outside the tolerance by" if mismatch.aspect == "rounding" else "Wrong"
        return Decision("wrong", f"{lead} {mismatch.summary}", mismatch)
    if compared and max(one.defined for _, one in compared) < _ENOUGH_DEFINED:
        return not_judged(
            f"It ran, but was not judged. {case.note or 'ONNX defines hardly any of its values.'}"
        )
    if not expectation.scaled:
        return Decision("pass")
    unequal = [
        (to_array(one.wanted), to_array(one.got))
        for _, one in compared
        if one.wanted != one.got and isinstance(one.wanted, Tensor) and isinstance(one.got, Tensor)
    ]
    if any(_only_noise_allows(expectation, *arrays) for arrays in unequal):
        return not_judged(
            "It ran, but was not judged: rounding alone changes this model's outputs by half their size."
        )
    worst = max(unequal, key=lambda arrays: errors(*arrays).max(), default=None)
    if worst is None or not errors(*worst).any():
        return Decision("pass")
    return Decision("pass", f"The largest error is {largest_error_text(*worst)}.")


def tolerances(expectation: Expectation, noise: Sequence[Noise] | None) -> ToleranceOf:
    """Returns the case's own tolerances or, where it gives none, those that suit each output."""

    def tolerance_of(output: int, wanted: NDArray[Any]) -> Tolerance:
        if not expectation.scaled:
            return Tolerance(expectation.rtol, expectation.atol)
        own = noise[output] if noise and output < len(noise) else None
        sizes = magnitudes(wanted) if is_float(wanted) else np.zeros(0)
        # Attention masks hold huge values, which say nothing of the other entries.
        sizes = sizes[(sizes > 0) & (sizes < 1e30)]
        atol = expectation.atol
        if sizes.size:
            atol *= max(1.0, float(np.quantile(sizes, 0.1)))
        # Small outputs may be all that a cancellation left. Only measured noise tells that apart.
        if sizes.size and own:
            atol = min(atol, max(_PART_OF_LARGEST, expectation.rtol) * float(sizes.max()))
        return Tolerance(expectation.rtol, atol, own)

    return tolerance_of


def _draws(expectation: Expectation, observation: Observation) -> list[Draw]:
    if expectation.outputs is not None:
        return list(expectation.draws)
    if observation.reference is None:
        return []
    noise = tuple(
        Noise(largest=_TIMES_EAGER_ERROR * own.largest, mean=_TIMES_EAGER_ERROR * own.mean)
        for own in observation.reference_error
    )
    return [Draw(outputs=observation.reference, noise=noise or None)]


def _placed(case: CaseInfo, mismatch: Mismatch, draw: int) -> Mismatch:
    aspect, summary = mismatch.aspect, mismatch.summary
    if aspect == "rounding" and case.operators and EXACT_OPERATORS.issuperset(case.operators):
        aspect, summary = "values", summary.replace(aspect, "values", 1)
    if draw:
        summary += f" (in draw {draw + 1} of the inputs)"
    return mismatch.model_copy(update={"aspect": aspect, "summary": summary, "draw": draw})


def _only_noise_allows(expectation: Expectation, wanted: NDArray[Any], got: NDArray[Any]) -> bool:
    """Whether an output is far off, and passes only because the noise is as large as the output itself."""
    excess = np.maximum(errors(wanted, got) - expectation.atol, 0)
    return is_float(wanted) and bool(excess.mean() > _SWAMPED * magnitudes(wanted).mean())
