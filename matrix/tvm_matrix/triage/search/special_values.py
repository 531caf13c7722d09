"""Tries NaN, infinities and extreme values where a model passes. ONNX leaves much open, so it is no cell."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.numeric import EPSILON
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Case, Cell
from tvm_matrix.onnx_tools.allowed_values import is_setting
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.oracle import ask
from tvm_matrix.programs.onnx.loading import case_like
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.search.bench import Bench, Trial, is_failure
from tvm_matrix.triage.search.failure import one_draw

_KINDS = ("NaN", "infinities", "extreme values")


def try_special_values(bench: Bench, subject: Subject, trials: Sequence[Trial]) -> list[tuple[Cell, str]]:
    passed = [trial for trial in trials if trial.cell.outcome == "pass" and not trial.case.info.invalid]
    if not (passed and subject.specimen) or not (made := _case(bench.oracle, subject, subject.specimen)):
        return []
    kinds, case = made
    found: list[tuple[Cell, str]] = []
    for trial in reversed(passed):
        texts = [f"{_listed(kinds)} among the inputs were not tried; raise --budget"]
        if sum(trial.cell.seconds.values()) < bench.seconds_left:
            with contextlib.suppress(OutOfTime):
                texts = list(_remarks(kinds, bench.run([trial.task(case)])[0]))
        found += [(trial.cell, text) for text in texts]
    return found


def _case(helper: Isolated, subject: Subject, specimen: Specimen) -> tuple[list[str], Case] | None:
    """One draw for each kind that the oracle accepts."""
    settings = {
        name
        for node in specimen.model.graph.node
        for at, name in enumerate(node.input)
        if is_setting(node, at)
    }
    floats = {
        n: a for n, a in specimen.inputs.items() if a.dtype.name in EPSILON and a.size and n not in settings
    }
    draws = {}
    for kind in _KINDS if floats else ():
        draw = Specimen(
            specimen.model, specimen.inputs | {name: _with(kind, a) for name, a in floats.items()}
        )
        with contextlib.suppress(BadInput):
            if (answer := ask(helper, draw)).outputs and not (answer.may_refuse or answer.doubtful_inputs):
                draws[kind] = draw, answer
    if not draws:
        return None
    first, *further = draws.values()
    return list(draws), case_like(helper, subject, *first, further)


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
        else:
            cause = (
                "ONNX defines too little of the outputs"
                if case.expectation.undefined
                else "rounding alone decides the outputs"
            )
            yield f"with {kind} among the inputs, {cause}"
    if alike:
        yield f"with {_listed(alike)} among the inputs, it agrees with the oracle"


def _listed(kinds: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))
