"""This module says what a reader should know of a script's cells, and of a model's opset."""

from collections.abc import Iterator, Sequence

from tvm_matrix.model import FAILURES
from tvm_matrix.onnx_tools.opsets import opset_used
from tvm_matrix.triage.porting import PORTED, lacked_by
from tvm_matrix.triage.search.bench import Trial
from tvm_matrix.wording import listed


def row_remarks(trials: Sequence[Trial]) -> list[str]:
    """What is true of several builds is said once. The names that they lack come first."""
    places: dict[str, dict[str, None]] = {}
    for remarks in (_missing_names, _of_the_run):
        for trial in trials:
            for text in remarks(trial):
                places.setdefault(text, {})[trial.cell.build] = None
    return [f"{listed(list(where))}: {text}" for text, where in places.items()]


def _missing_names(trial: Trial) -> Iterator[str]:
    for one in lacked_by(trial):
        advice = f"; {one.replacement}" if one.replacement else ""
        yield f"line {one.line} uses {one.name}, which is missing{advice}"


def _of_the_run(trial: Trial) -> Iterator[str]:
    case, seen, cell, build = trial
    if PORTED in case.info.tags:
        yield "a copy of the script was run with the old names replaced, and no other change"
    if seen.script and seen.script.caught and cell.outcome in FAILURES:
        yield "the script caught the exception, and went on"
    if seen.script and seen.script.skipped_tests and seen.ending == "returned":
        yield f"these tests did not run: {', '.join(seen.script.skipped_tests)}"
    if seen.stage and (opset := opset_used(case, build)):
        own, used = opset
        yield f"its onnx lacks opset {own}, so the model ran at opset {used}, which is equivalent"
