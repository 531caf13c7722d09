"""This module takes out the models that a script hands to TVM, as subjects of their own."""

import re
from collections.abc import Sequence

from tvm_matrix.errors import BadInput
from tvm_matrix.model import FRONTENDS, HOST_TARGET, Case, Handed, Route
from tvm_matrix.programs import torch
from tvm_matrix.programs.script import rewritten, source_of, watched_script
from tvm_matrix.programs.subject import Brought, Subject
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.intake.question import Question
from tvm_matrix.triage.search.bench import Trial

LIFTED = "lifted"
_MAKES_A_MODEL = re.compile(r"\b(onnx|torch)\b")


def only_makes_a_model(subject: Subject) -> bool:
    script = watched_script(subject.case)
    return bool(script and script.without_tvm)


def models_of(
    question: Question, item: Brought, script: Subject, trials: Sequence[Trial]
) -> tuple[list[Subject], list[str]]:
    """Returns the models of the newest run that got furthest, and remarks on those that were left out.

    `trials` are the script's runs so far. If none got to its end, it is run again without TVM.
    """
    ended = any(t.observation.ending == "returned" or t.observation.stage == "compare" for t in trials)
    if not ended and (not trials or _MAKES_A_MODEL.search(source_of(script.case))):
        trials = [*_run_without_tvm(question, script.case, trials), *trials]
    run = max(reversed(trials), key=_reach).observation.script
    models: list[Subject] = []
    remarks = []
    for number, handed in enumerate(run.handed if run else (), 1):
        suffix = str(number) if run and len(run.handed) > 1 else ""
        own = item._replace(
            name=f"{item.name}+model{suffix}", title=f"{item.title}, its model {suffix}".strip()
        )
        if not handed.model:
            models += _modules(own, script, handed)
        elif isinstance(found := question.handed_model(handed), Subject):
            models.append(found.with_info(id=own.case_id, title=own.title))
        else:
            remarks.append(f"{own.title} was not judged: {found}")
    if run and run.left_out:
        remarks.append(f"{run.left_out} more of its models or inputs were past the limits, and not judged.")
    if only_makes_a_model(script) and not models:
        stopped = [trial.cell.message for trial in trials if trial.cell.outcome not in ("pass", "n/a")]
        cause = next(iter([*remarks, *stopped]), "")
        raise BadInput(f"{item.title}: the script does not import tvm, and gave no model. {cause}".strip())
    return [model.with_info(tags=(LIFTED,), selector=script.case.info.selector) for model in models], remarks


def _run_without_tvm(question: Question, case: Case, earlier: Sequence[Trial]) -> list[Trial]:
    """Runs the script on the newest build that gets as far as a model."""
    script = watched_script(case)
    assert script
    sources = dict.fromkeys(FRONTENDS, source_of(case))
    case = rewritten(case, script=script.model_copy(update={"without_tvm": True}), sources=sources)
    # A build on which it began already has its packages.
    began = {trial.cell.build for trial in earlier if trial.observation.stage}
    trials: list[Trial] = []
    for build in sorted((build.id for build in question.builds[::-1]), key=lambda name: name not in began):
        for frontend in reversed(FRONTENDS):
            trials += question.bench.run([Task(case, build, frontend, HOST_TARGET)])
            if trials[-1].observation.ending != "absent":
                break
        # A script for an old onnx gets one more chance.
        if any(_reach(trials[-1])) or sum(bool(trial.observation.stage) for trial in trials) == 2:
            break
    return trials


def _modules(item: Brought, script: Subject, handed: Handed) -> list[Subject]:
    """A PyTorch module goes by the script's own way into TVM, and by the usual one of the other frontend."""
    watched = watched_script(script.case)
    assert watched
    again = watched.model_copy(update={"capture": handed.capture, "lift": False, "without_tvm": False})
    routes: list[Route] = ["script", "fx" if handed.route == "fx" else "export"]
    return torch.by_routes(item, script.table, again, handed.inputs, routes)


def _reach(trial: Trial) -> tuple[int, int]:
    handed = trial.observation.script.handed if trial.observation.script else ()
    return len(handed), sum(bool(one.inputs) for one in handed)
