"""Runs changed copies of a model on one warm build, and asks whether they fail as the model did."""

import dataclasses
import math
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from tvm_matrix.files import digest
from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.judge.readings import draw_mismatches
from tvm_matrix.model import FAILURES, Case, Cell, Observation, Record
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.onnx_tools.opsets import with_least_opset
from tvm_matrix.onnx_tools.oracle import Answer, ask
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.schedule import OutOfTime as OutOfTime
from tvm_matrix.suites.case_file import CaseFile
from tvm_matrix.triage.subject.loading import Subject, case_of, with_program


class Trial(NamedTuple):
    case: Case
    observation: Observation
    cell: Cell


class Budget:
    def __init__(self, seconds: float = math.inf) -> None:
        self.end = time.monotonic() + seconds

    def check(self) -> None:
        if time.monotonic() >= self.end:
            raise OutOfTime

    def allows(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self.end


def is_failure(cell: Cell) -> bool:
    """Whether the cell shows a fault of TVM, rather than a known one of that build."""
    return cell.outcome in FAILURES and not cell.caveat


def run_tasks(lab: Lab, tasks: list[Task]) -> list[Trial]:
    observed = lab.observe(tasks)
    return [judged(lab, task, observed[task.key]) for task in tasks]


def record_of(lab: Lab, trials: Sequence[Trial]) -> Record:
    cases = {trial.case.info.id: trial.case for trial in trials}
    handed = {key: wanted for trial in trials for key, wanted in trial.case.expectation.handed.items()}
    invalid = tuple(sorted({key for trial in trials for key in trial.case.expectation.invalid_handed}))
    of_scripts = {"handed": handed, "invalid_handed": invalid}
    return Record(
        builds={trial.cell.build: lab.build_info(trial.cell.build) for trial in trials},
        cases={name: case.info for name, case in cases.items()},
        expectations={
            name: case.expectation.model_copy(update=of_scripts if case.info.kind == "script" else {})
            for name, case in cases.items()
        },
        observations={trial.cell.key: trial.observation.without_models() for trial in trials},
    )


def judged(lab: Lab, task: Task, observation: Observation) -> Trial:
    case = task.case
    cell = judge_cell(task.key, case.info, case.expectation, lab.build_info(task.build), observation)
    return Trial(case, observation, cell)


def on_its_draw(subject: Subject, trial: Trial) -> tuple[Subject, Trial]:
    """Both as if the draw of inputs that showed the failure had been the only one."""
    if not (subject.further and subject.specimen and subject.answer):
        return subject, trial
    number = trial.cell.mismatch.draw if trial.cell.mismatch else trial.observation.draw
    specimen, answer = ((subject.specimen, subject.answer), *subject.further)[number]
    case, observation = one_draw(trial.case, trial.observation, number)
    subject = dataclasses.replace(subject, case=case, specimen=specimen, answer=answer, further=())
    return subject, Trial(case, observation, trial.cell)


def one_draw(case: Case, seen: Observation, number: int) -> tuple[Case, Observation]:
    program, expectation = case.program, case.expectation
    if expectation.draws:
        expectation = expectation.with_draws(expectation.draws[number])
    inputs = (program.inputs, *program.further_inputs)[number]
    case = with_program(case, inputs=inputs, further_inputs=()).model_copy(
        update={"expectation": expectation}
    )
    outputs = seen.outputs and (seen.outputs, *seen.further)[number]
    return case, seen.model_copy(update={"outputs": outputs, "further": (), "draw": 0})


class Bench:
    """One failure, and the means to look for it in other models."""

    def __init__(self, lab: Lab, helper: Isolated, subject: Subject, failure: Trial, budget: Budget) -> None:
        self.subject, self.failure = on_its_draw(subject, failure)
        self.helper, self.budget, self._lab = helper, budget, lab
        self._verdicts: dict[str, bool] = {}

    def run(self, specimen: Specimen, answer: Answer | None = None) -> Trial:
        """Judged against the oracle."""
        self.budget.check()
        return self._observe(self._case(specimen, answer or self._ask(specimen)))

    def attempt(self, specimen: Specimen) -> Trial:
        """Unjudged, and only as far as the stage of the failure. That needs no oracle."""
        self.budget.check()
        case, stage = self._case(specimen, Answer("unknown", reason="Not asked.")), self.failure.cell.stage
        return self._observe(with_program(case, until=stage) if stage in ("import", "compile") else case)

    def _ask(self, specimen: Specimen) -> Answer:
        """The subject keeps its own answer, which may have come with it."""
        own = self.subject.answer if specimen is self.subject.specimen else None
        return own or ask(self.helper, specimen)

    def _case(self, specimen: Specimen, answer: Answer) -> Case:
        case = case_of(self.helper, self.subject.case.info.id, self.subject.table, specimen, answer)
        return with_least_opset(case, self.subject.case.program.least_opset)

    def _observe(self, case: Case) -> Trial:
        return run_tasks(self._lab, [Task(case, self.failure.cell.build, *self.failure.cell.lane)])[0]

    def reproduces(self, specimen: Specimen) -> bool:
        """Whether the model is as valid as the subject, and fails in the same way."""
        self.budget.check()
        key = digest(specimen.model.SerializeToString(), *(a.tobytes() for a in specimen.inputs.values()))
        if key not in self._verdicts:
            answer = self._ask(specimen) if specimen.outputs else None
            self._verdicts[key] = bool(
                answer and self._as_valid(answer) and self.is_same(self.run(specimen, answer), self.failure)
            )
        return self._verdicts[key]

    def confirms(self, reproducer: str) -> bool:
        """Whether this script, run on the build, fails as the subject did."""
        from tvm_matrix.suites.freeze import script_case

        first = self.failure.cell
        table = CaseFile(title="reproducer", frontends=(first.frontend,))
        case = script_case("try/reproducer", table, reproducer)
        case = with_program(case, weights=self.failure.case.program.weights)
        task = Task(case.model_copy(update={"timeout": self.failure.case.timeout}), first.build, *first.lane)
        script = run_tasks(self._lab, [task])[0]
        if first.outcome == "wrong":
            return script.cell.outcome == "wrong"
        # Judged as the model's own observation, so that the same facts go into its signature.
        observation = script.observation.model_copy(update={"stage": first.stage})
        as_model = judged(self._lab, task._replace(case=self.failure.case), observation)
        return self.is_same(as_model, self.failure)

    def is_same(self, trial: Trial, original: Trial) -> bool:
        cell, first = trial.cell, original.cell
        if (cell.outcome, cell.stage) != (first.outcome, first.stage) or (cell.caveat and not first.caveat):
            return False
        # These signatures name the model's operators, so they change with every cut.
        if first.outcome == "wrong":
            kinds = self.diverging_outputs(original).values()
            return not kinds or not set(kinds).isdisjoint(self.diverging_outputs(trial).values())
        if first.outcome in ("crash", "timeout"):
            seen, then = trial.observation, original.observation
            return (seen.ending, seen.signal) == (then.ending, then.signal)
        return cell.signature == first.signature

    def diverging_outputs(self, trial: Trial) -> dict[int, str]:
        """For each wrong output, what is wrong: its values, shape, dtype or structure, or their count."""
        expectation, actual = trial.case.expectation, trial.observation.outputs
        if expectation.outputs is None or actual is None:
            return {}
        if len(actual) != len(expectation.outputs):
            return {0: "count"}
        found = draw_mismatches(expectation.draws[0], actual, tolerances(expectation, expectation.noise))
        # A cut changes how far off the values are, and so whether that looks like rounding.
        return {mismatch.output: mismatch.aspect.replace("rounding", "values") for mismatch in found}

    def _as_valid(self, answer: Answer) -> bool:
        original = self.subject.answer
        assert original
        if original.status != "invalid":
            return answer.status == "valid" or (answer.status == original.status and not original.outputs)
        if answer.status == "invalid":
            return _without_names(answer.reason) == _without_names(original.reason)
        # A crash that needs no invalid input is a better reproducer, and still the same crash.
        return answer.status == "valid" and self.failure.cell.outcome != "wrong"


def _without_names(reason: str) -> str:
    return re.sub(r"\([^)]*\)|'[^']*'|\d+", "", reason)
