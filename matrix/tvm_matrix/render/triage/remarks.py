"""This module says what a reader should know of a script's cells, and of a model's opset."""

from collections.abc import Iterator, Mapping, Sequence

from tvm_matrix.model import FAILURES, BuildInfo
from tvm_matrix.onnx_tools.opsets import opset_used
from tvm_matrix.render.triage.sentences import listed
from tvm_matrix.triage.porting import PORTED, Lacked, lacked_by
from tvm_matrix.triage.search.bench import Trial


def lacks_of(trials: Sequence[Trial], builds: Mapping[str, BuildInfo]) -> dict[tuple[str, str], list[Lacked]]:
    """By case and build, for the scripts that could not run."""
    return {
        (trial.cell.case, trial.cell.build): lacked_by(builds[trial.cell.build], trial)
        for trial in trials
        if trial.case.info.kind_traits.runs_itself and trial.cell.outcome == "n/a"
    }


def row_remarks(trials: Sequence[Trial], builds: Mapping[str, BuildInfo]) -> list[str]:
    places: dict[str, dict[str, None]] = {}
    for build, text in _per_build(trials, builds):
        places.setdefault(text, {})[build] = None
    return [f"{listed(list(where))}: {text}" for text, where in places.items()]


def _per_build(trials: Sequence[Trial], builds: Mapping[str, BuildInfo]) -> Iterator[tuple[str, str]]:
    for (_, build), lacks in lacks_of(trials, builds).items():
        for name, line, advice in lacks:
            yield build, f"line {line} uses {name}, which is missing" + (f"; {advice}" if advice else "")
    for case, seen, cell in trials:
        if PORTED in case.info.tags:
            yield cell.build, "a copy of the script was run with the old names replaced, and no other change"
        if seen.script and seen.script.caught and cell.outcome in FAILURES:
            yield cell.build, "the script caught the exception, and went on"
        if seen.script and seen.script.skipped_tests and seen.ending == "returned":
            yield cell.build, f"these tests did not run: {', '.join(seen.script.skipped_tests)}"
        if seen.stage and (opset := opset_used(case, builds[cell.build])):
            own, used = opset
            yield (
                cell.build,
                f"its onnx lacks opset {own}, so the model ran at opset {used}, which is equivalent",
            )
