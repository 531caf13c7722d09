"""This module gets the verdicts on one program that the user brought, and on the cases that come of it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tvm_matrix.model import HOST_TARGET, KIND_TRAITS, Lane
from tvm_matrix.programs.script import source_of
from tvm_matrix.programs.subject import Brought, Subject
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.intake.question import Question
from tvm_matrix.triage.lifting import models_of, only_makes_a_model
from tvm_matrix.triage.porting import run_ported
from tvm_matrix.triage.search.bench import Bench, Trial

_ASKS_FOR_CUDA = re.compile(r"""["'](cuda\b|nvidia/)|\btvm\.(cuda|gpu)\(|\btarget\.cuda\(""")
_LOOKS_FOR_A_DEVICE = re.compile(r"\.exist\b|requires_(cuda|gpu)|device_enabled|enabled_targets|_targets\(")


def try_subjects(
    question: Question, item: Brought, subjects: Sequence[Subject]
) -> tuple[list[tuple[Subject, list[Trial]]], list[str]]:
    """Returns each subject with its trials, oldest build first, and some remarks.

    A script is followed by its ported copy and its models.
    """
    if not KIND_TRAITS[item.kind].runs_itself:
        return _run(question, subjects), []
    (script,), bench = subjects, question.bench
    # Unless --target says otherwise, a script for CUDA gets the simulated device.
    on_cuda = "cuda-sim" in script.case.program.targets and not question.options.target
    on_cuda = on_cuda and bool(_ASKS_FOR_CUDA.search(source_of(script.case)))
    rows = [] if only_makes_a_model(script) else _run(question, [script])
    if ported := run_ported(bench, rows[0][1] if rows else []):
        rows.append((replace(script, case=ported[-1].case, notes=()), ported))
    for _, trials in rows if on_cuda else ():
        trials.extend(_with_a_device(bench, trials))
    models, remarks = models_of(question, item, script, [trial for _, trials in rows for trial in trials])
    for model, trials in _run(question, models, on_cuda):
        # We chose a module's routes, so one that no build has is not worth a row.
        if model.specimen or any(trial.observation.ending != "absent" for trial in trials):
            rows.append((model, trials))
    return rows, remarks


def _run(
    question: Question, subjects: Sequence[Subject], simulated_too: bool = False
) -> list[tuple[Subject, list[Trial]]]:
    tasks = []
    for subject in subjects:
        lanes = question.lanes(subject)
        if simulated_too:
            lanes += [Lane(lane.frontend, "cuda-sim") for lane in lanes if lane.target == HOST_TARGET]
        tasks += [Task(subject.case, build.id, *lane) for build in question.builds for lane in lanes]
    trials = question.bench.run(tasks)
    return [(one, [trial for trial in trials if trial.cell.case == one.case.info.id]) for one in subjects]


def _with_a_device(bench: Bench, trials: Sequence[Trial]) -> list[Trial]:
    """Runs again with simulated CUDA. A build with no CUDA gets no second cell, as its first says why."""
    again = bench.run(
        [one.task(one.case)._replace(target="cuda-sim") for one in trials if _wants_a_device(one)]
    )
    return [trial for trial in again if trial.observation.stage or trial.cell.outcome != "not-run"]


def _wants_a_device(trial: Trial) -> bool:
    """A script that finds no device may fail for that, or say so and end well."""
    looks = trial.cell.outcome == "pass" and _LOOKS_FOR_A_DEVICE.search(source_of(trial.case))
    return trial.cell.has_reason("needs-cuda") or bool(looks)
