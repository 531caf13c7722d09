"""Gets the verdicts on one thing that the user brought, and on the cases that come out of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.model import HOST_TARGET, Lane
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.drift import run_ported
from tvm_matrix.triage.lifting import Lifter
from tvm_matrix.triage.question import Question
from tvm_matrix.triage.search.trials import Trial
from tvm_matrix.triage.subject.forms import Brought
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.triage.subject.scripts import source_of

_MAKES_A_MODEL = re.compile(r"\b(onnx|torch)\b")
_ASKS_FOR_CUDA = re.compile(r"""["'](cuda\b|nvidia/)|\btvm\.(cuda|gpu)\(|\btarget\.cuda\(""")
_LOOKS_FOR_A_DEVICE = re.compile(r"\.exist\b|requires_(cuda|gpu)|device_enabled|enabled_targets|_targets\(")


class Row(NamedTuple):
    """A case with its cells, oldest build first."""

    subject: Subject
    trials: list[Trial]


class Answering:
    def __init__(self, question: Question, lab: Lab, lifter: Lifter, builds: Sequence[str]) -> None:
        self._question, self._lab, self._lifter, self._builds = question, lab, lifter, builds

    def rows(self, item: Brought, subjects: Sequence[Subject]) -> tuple[list[Row], list[str]]:
        """The subjects' own rows, then those of a script's ported copy and its models. Also remarks."""
        if item.kind != "script":
            return self._run(subjects, self._question.lines), []
        (script,) = subjects
        rows = [] if only_makes_a_model(script) else self._script_rows(script)
        models, remarks = self.models_of(item, script, [trial for row in rows for trial in row.trials])
        on_cuda = self._simulates(script)
        lifted = self._run(models, lambda model: self._lanes(model, on_cuda))
        # We chose a module's routes, so one that no build has is not worth a row.
        rows += [row for row in lifted if row.subject.specimen or not _absent_everywhere(row)]
        return rows, remarks

    def models_of(
        self, item: Brought, script: Subject, trials: Sequence[Trial]
    ) -> tuple[list[Subject], list[str]]:
        """`trials` are the script's runs so far. If none got to its end, it is run again without TVM."""
        ended = any(t.observation.ending == "returned" or t.observation.stage == "compare" for t in trials)
        if not ended and (not trials or _MAKES_A_MODEL.search(source_of(script.case))):
            # A build on which it began already has its packages.
            began = {trial.cell.build for trial in trials if trial.observation.stage}
            builds = sorted(self._builds, key=began.__contains__)
            trials = [*self._lifter.without_tvm(self._lab, script.case, builds), *trials]
        models, remarks = self._lifter.lift(item, script, trials)
        if only_makes_a_model(script) and not models:
            stopped = [trial.cell.message for trial in trials if trial.cell.outcome not in ("pass", "n/a")]
            cause = next(iter([*remarks, *stopped]), "")
            raise BadInput(
                f"{item.title}: the script does not import tvm, and gave no model. {cause}".strip()
            )
        return models, remarks

    def _script_rows(self, script: Subject) -> list[Row]:
        (own,) = self._run([script], self._question.lines)
        ported = run_ported(self._lab, self._lifter, own.trials)
        if self._simulates(script):
            own.trials.extend(self._with_a_device(own.trials))
            ported += self._with_a_device(ported)
        return [own, Row(replace(script, case=ported[-1].case, notes=()), ported)] if ported else [own]

    def _with_a_device(self, trials: Sequence[Trial]) -> list[Trial]:
        """A build with no CUDA cannot begin these, and its first cell has said so."""
        tasks = [
            Task(t.case, t.cell.build, t.cell.frontend, "cuda-sim") for t in trials if _wants_a_device(t)
        ]
        again = self._lifter.run(self._lab, tasks) if tasks else []
        return [trial for trial in again if trial.observation.stage or trial.cell.outcome != "not-run"]

    def _simulates(self, script: Subject) -> bool:
        """Unless --target says otherwise, a script for CUDA gets the simulated device."""
        possible = "cuda-sim" in script.case.targets and not self._question.options.target
        return possible and bool(_ASKS_FOR_CUDA.search(source_of(script.case)))

    def _lanes(self, model: Subject, on_cuda: bool) -> list[Lane]:
        lanes = self._question.lines(model)
        simulated = [Lane(lane.frontend, "cuda-sim") for lane in lanes if lane.target == HOST_TARGET]
        return lanes + simulated * on_cuda

    def _run(self, subjects: Sequence[Subject], lanes: Callable[[Subject], list[Lane]]) -> list[Row]:
        tasks = [Task(s.case, build, *lane) for s in subjects for build in self._builds for lane in lanes(s)]
        trials = self._lifter.run(self._lab, tasks) if tasks else []
        return [Row(s, [trial for trial in trials if trial.cell.case == s.case.info.id]) for s in subjects]


def only_makes_a_model(subject: Subject) -> bool:
    return bool(subject.case.program.script and subject.case.program.script.stand_in)


def _wants_a_device(trial: Trial) -> bool:
    """One that finds no device may also say so, and end."""
    looks = trial.cell.outcome == "pass" and _LOOKS_FOR_A_DEVICE.search(source_of(trial.case))
    return trial.cell.has_reason("needs-cuda") or bool(looks)


def _absent_everywhere(row: Row) -> bool:
    return all(trial.observation.ending == "absent" for trial in row.trials)
