"""This module has `bisect` and `reduce`, the functions behind the commands of those names."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Unpack

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Place, path
from tvm_matrix.interface.asking import ProgramOptions, question_of
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Cell, Results
from tvm_matrix.output.triage_folder import build_log, claim, write_results
from tvm_matrix.programs.onnx.saving import (
    as_text,
    check_output,
    inputs_path,
    make_room_for_specimen,
    write_specimen,
)
from tvm_matrix.programs.subject import ProgramFlags
from tvm_matrix.render.triage.sentences import behaviour, bisection_text
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.bisecting import Bisection, across_commits, across_releases
from tvm_matrix.triage.intake.question import check_amount
from tvm_matrix.triage.reducing import ever_smaller, failure_to_reduce
from tvm_matrix.triage.search.commits import Recipe


@dataclass(frozen=True)
class Bisected:
    # One or two for each case and lane.
    found: tuple[Bisection, ...]
    # What the command prints of them.
    text: str
    # The cells that were tried on the way.
    results: Results


@dataclass(frozen=True)
class Reduced:
    # The failure that was followed.
    cell: Cell
    nodes_before: int
    nodes: int
    # The model in ONNX's text syntax, if it is small.
    text: str | None
    # False if the budget ran out first.
    finished: bool
    # The arguments of the tvm-matrix command that shows it fail, less its build and lane.
    arguments: tuple[str, ...]


def bisect(
    file: Place,
    *,
    out: Place | None = None,
    repo: Place | None = None,
    old: str | None = None,
    new: str | None = None,
    build_command: str | None = None,
    python: Place | None = None,
    pythonpath: Place | None = None,
    dockerfile: Place | None = None,
    **options: Unpack[ProgramOptions],
) -> Bisected:
    """Find the release or commit in which a failure began or was fixed. With `out`, also write the site."""
    recipe, folder = Recipe(build_command, path(python), path(pythonpath), path(dockerfile)), path(out)
    if repo is None and (old or new or any(recipe)):
        raise BadInput("To bisect commits, name their checkout with --repo. For releases, use --tvm.")
    with question_of(file, options) as question:
        start, log_of = partial(claim, folder), partial(build_log, folder)
        if repo is None:
            found, record = across_releases(question, start)
        else:
            found, record = across_commits(question, start, Path(repo), old, new or "HEAD", recipe, log_of)
    if folder:
        write_results(folder, record, question.sources)
    return Bisected(tuple(found), bisection_text(found, repo is not None), judge_record(record))


def reduce(file: Place, output: Place, *, budget: float = 600, **options: Unpack[ProgramOptions]) -> Reduced:
    """Shrink a failing ONNX model into `output`, while it stays valid and fails in the same way."""
    options["target"], options["jobs"] = options.get("target") or "cpu", 1
    question, output = question_of(file, options), Path(output)
    chosen, say = question.options, question.progress.say
    if len(chosen.builds()) * len(chosen.frontends()) * len(chosen.targets()) != 1:
        raise BadInput("reduce follows one failure. Give one build, one frontend and one target.")
    check_amount("--budget", budget)
    check_output(output, [*question.files, *filter(None, [question.flags.inputs])])
    with question:
        failure = failure_to_reduce(question)
        (case, _, cell, _), start = failure.trial, failure.subject.specimen
        assert start
        say(f"{cell.lane} {cell.build} {behaviour(cell, case.info.invalid)}: {cell.message}")
        if cell.caveat:
            say(f"That is a known fault of this build: {cell.caveat}")
        make_room_for_specimen(output)
        best, finished = start, True
        try:
            with question.bench.within(budget):
                for subject in chain([failure.subject], ever_smaller(failure)):
                    write_specimen(output, best := subject.specimen or best)
                    say(f"Nodes left: {best.size}, in {output}.")
        except OutOfTime:
            finished = False
            say(f"The budget of {budget:g} s ran out. Reduce {output} to go on.")
    inputs = inputs_path(output) if best.inputs else None
    again = ProgramFlags(inputs, rtol=question.flags.rtol, atol=question.flags.atol)
    return Reduced(cell, start.size, best.size, as_text(best.model), finished, again.try_arguments(output))
