"""Runs scripts, and takes out the models that they hand to TVM."""

import base64
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Case, Expectation, Handed, Route, ScriptRun
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.question import Question
from tvm_matrix.triage.report.save import inputs_path
from tvm_matrix.triage.search.trials import Trial, judged, run_tasks
from tvm_matrix.triage.subject.forms import Brought
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.triage.subject.scripts import ROUTES, source_of, torch_subject, with_program
from tvm_matrix.triage.subject.supplied_inputs import write_inputs
from tvm_matrix.values import from_value

LIFTED = "lifted"


class Lifter:
    def __init__(self, question: Question, helper: Isolated) -> None:
        self._question, self._helper = question, helper
        # By the key of what was handed over. Text says why it cannot be judged.
        self._models: dict[str, Subject | str] = {}

    def run(self, lab: Lab, tasks: list[Task]) -> list[Trial]:
        """As `run_tasks`, with what TVM returned to a script held against the oracle."""
        trials = run_tasks(lab, tasks)
        return [
            judged(lab, task._replace(case=self.expecting(task.case, seen.script)), seen)
            if (seen := trial.observation).script
            else trial
            for task, trial in zip(tasks, trials, strict=True)
        ]

    def expecting(self, case: Case, run: ScriptRun) -> Case:
        """The case, knowing what the models of this run should return."""
        wanted: dict[str, Expectation] = dict(case.expectation.handed)
        invalid = set(case.expectation.invalid_handed)
        for handed in run.handed:
            found = self._model(handed) if handed.model and (handed.outputs or handed.raised) else None
            if isinstance(found, Subject) and found.case.info.invalid:
                invalid.add(handed.key)
            elif isinstance(found, Subject) and handed.outputs and found.case.expectation.outputs is not None:
                wanted[handed.key] = found.case.expectation
        known = {"handed": wanted, "invalid_handed": tuple(sorted(invalid))}
        return case.model_copy(update={"expectation": case.expectation.model_copy(update=known)})

    def without_tvm(self, lab: Lab, case: Case, builds: Sequence[str]) -> list[Trial]:
        """Runs the script with a stand-in for TVM, on the newest build that gets as far as a model."""
        assert case.program.script
        script = case.program.script.model_copy(update={"stand_in": True})
        trials: list[Trial] = []
        for build in reversed(builds):
            lanes = with_program(case, script=script, sources=dict.fromkeys(ROUTES.values(), source_of(case)))
            for frontend in ("relax", "relay"):
                trials += run_tasks(lab, [Task(lanes, build, frontend, "cpu")])
                if trials[-1].observation.ending != "absent":
                    break
            # A script for an old onnx gets one more chance.
            if _handed(trials[-1]) or sum(bool(trial.observation.stage) for trial in trials) == 2:
                break
        return trials

    def lift(
        self, item: Brought, script: Subject, trials: Sequence[Trial]
    ) -> tuple[list[Subject], list[str]]:
        """The models of the run that got furthest, the newest such, and what was left out."""
        best = max(reversed(trials), key=_reach, default=None)
        if best is None or best.observation.script is None:
            return [], []
        run, subjects, remarks = best.observation.script, [], []
        for number, handed in enumerate(run.handed, 1):
            suffix = str(number) * (len(run.handed) > 1)
            name, title = f"try/{item.name}+model{suffix}", f"{item.title}, its model {suffix}".strip()
            if not handed.model:
                modules = self._modules(script, handed)
                subjects += [self._question.by_route(one, item, name, title) for one in modules]
            elif isinstance(found := self._model(handed), Subject):
                subjects.append(self._question.named(found, item, name, title))
            else:
                remarks.append(f"{title} was not judged: {found}")
        if run.left_out:
            remarks.append(
                f"{run.left_out} more of its models or inputs were past the limits, and not judged."
            )
        return [dataclasses.replace(s, case=s.case.with_info(tags=(LIFTED,))) for s in subjects], remarks

    def _model(self, handed: Handed) -> Subject | str:
        if handed.key not in self._models:
            # Not named by the key, which a script could choose.
            path = self._question.scratch / f"lifted-{len(self._models)}.onnx"
            try:
                inputs = _write(handed, path)
                dims = [] if inputs else [f"{name}={size}" for name, size in handed.dims.items()]
                self._models[handed.key] = self._question.model(
                    self._helper, path, inputs, dims, handed.static
                )
            except (BadInput, ValueError, TypeError) as error:
                self._models[handed.key] = str(error).replace(f"{path}: ", "")
        return self._models[handed.key]

    def _modules(self, script: Subject, handed: Handed) -> list[Subject]:
        """By the script's own way into TVM, and by the usual one of the other frontend."""
        assert script.case.program.script
        again = script.case.program.script.model_copy(
            update={"capture": handed.capture, "lift": False, "stand_in": False}
        )
        routes: list[Route] = ["script", "fx" if handed.route == "fx" else "export"]
        return [
            torch_subject(script.path, script.table, source_of(script.case), again, route, handed.inputs)
            for route in routes
            if ROUTES[route] in self._question.options.frontends()
        ]


def _write(handed: Handed, path: Path) -> Path | None:
    path.write_bytes(base64.b64decode(handed.model or ""))
    if not handed.inputs:
        return None
    with inputs_path(path).open("wb") as stream:
        write_inputs(stream, {entry.name: from_value(entry.value) for entry in handed.inputs})
    return inputs_path(path)


def _handed(trial: Trial) -> tuple[Handed, ...]:
    return trial.observation.script.handed if trial.observation.script else ()


def _reach(trial: Trial) -> tuple[int, int]:
    return len(_handed(trial)), sum(bool(handed.inputs) for handed in _handed(trial))
