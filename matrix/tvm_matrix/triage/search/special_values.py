"""This module tries NaN, infinities and extremes on a passing model. They give remarks, and no cells."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.numeric import EPSILON
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Cell
from tvm_matrix.onnx_tools.allowed_values import settings_of
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.oracle import AnsweredDraw, ask
from tvm_matrix.programs.onnx.loading import case_like
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure
from tvm_matrix.triage.search.failure import one_draw
from tvm_matrix.wording import listed

_KINDS = ("NaN", "infinities", "extreme values")


def try_special_values(bench: Bench, subject: Subject, trials: Sequence[Trial]) -> list[tuple[Cell, str]]:
    passed = [trial for trial in trials if trial.cell.outcome == "pass" and not trial.case.info.invalid]
    draws = _special_draws(bench.oracle, subject.specimen) if passed and subject.specimen else {}
    if not draws:
        return []
    kinds, case = list(draws), case_like(bench.oracle, subject, *draws.values())
    found: list[tuple[Cell, str]] = []
    for trial in reversed(passed):
        texts = [f"{listed(kinds, ' or ')} among the inputs were not tried; raise --budget"]
        if sum(trial.cell.seconds.values()) < bench.seconds_left:
            with contextlib.suppress(OutOfTime):
                texts = list(_remarks(kinds, bench.run([trial.task(case)])[0]))
        found += [(trial.cell, text) for text in texts]
    return found


def _special_draws(helper: Isolated, specimen: Specimen) -> dict[str, AnsweredDraw]:
    """Returns a draw for each kind of special value that the oracle accepts."""
    model, inputs = specimen
    settings = {name for node in model.graph.node for name in settings_of(node)}
    floats = {n: a for n, a in inputs.items() if a.dtype.name in EPSILON and a.size and n not in settings}
    draws = {}
    for kind in _KINDS if floats else ():
        draw = Specimen(model, inputs | {name: _with(kind, array) for name, array in floats.items()})
        with contextlib.suppress(BadInput):
            if (answer := ask(helper, draw)).outputs and answer.is_safe:
                draws[kind] = draw, answer
    return draws


def _with(kind: str, array: NDArray[Any]) -> NDArray[Any]:
    limits = ml_dtypes.finfo(array.dtype)  # type: ignore[no-untyped-call]
    # Large, but with room for a sum: where one overflows depends on its order.
    large, small = float(limits.max) ** 0.75, float(limits.tiny)
    values = {"NaN": [np.nan], "infinities": [np.inf, -np.inf]}.get(
        kind, [large, -large, 0.0, 100, -100, small, -0.0]
    )
    changed = array.copy()
    places = changed.reshape(-1)[min(1, array.size - 1) :: 3]
    places[:] = np.resize(values, places.size)
    return changed


def _remarks(kinds: list[str], trial: Trial) -> Iterator[str]:
    cell, seen = trial.cell, trial.observation
    if seen.outputs is None:
        did = f"it fails at {cell.stage}" if is_failure(cell) else "there is no verdict"
        yield f"with {kinds[seen.draw]} among the inputs, {did}: {cell.message}"
        return
    alike = []
    for number, kind in enumerate(kinds):
        case, observation = one_draw(trial.case, seen, number)
        decision = decide(case.info, case.expectation, observation)
        if decision.mismatch:
            summary = decision.mismatch.summary
            yield f"with {kind} among the inputs, it differs from the oracle in the {summary}"
        elif decision.outcome == "pass":
            alike.append(kind)
        elif case.expectation.undefined:
            yield f"with {kind} among the inputs, ONNX defines too little of the outputs"
        else:
            yield f"with {kind} among the inputs, rounding alone decides the outputs"
    if alike:
        yield f"with {listed(alike, ' or ')} among the inputs, it agrees with the oracle"
