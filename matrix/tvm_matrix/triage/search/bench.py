"""A bench runs cases on warm builds, within a budget, and judges each cell at once."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.model import FAILURES, BuildInfo, Case, Cell, Observation, Record, ScriptRun
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.schedule import OutOfTime


class Trial(NamedTuple):
    """A trial is a cell, with the case that ran, what was seen, and the build."""

    case: Case
    observation: Observation
    cell: Cell
    build: BuildInfo

    def task(self, case: Case) -> Task:
        """Returns the task of running that case where this one ran."""
        return Task(case, self.cell.build, *self.cell.lane)


# This adds to a script's case what the models of one of its runs should return.
Expecting: TypeAlias = Callable[[Case, ScriptRun], Case]


def judged(task: Task, seen: Observation, build: BuildInfo, expecting: Expecting) -> Trial:
    case = expecting(task.case, seen.script) if seen.script else task.case
    return Trial(case, seen, judge_cell(task.key, case.info, case.expectation, build, seen), build)


@dataclass
class Bench:
    lab: Lab
    oracle: Isolated
    expecting: Expecting
    _deadline: float = math.inf

    def run(self, tasks: Sequence[Task]) -> list[Trial]:
        self.check_time()
        observed = self.lab.observe(tasks) if tasks else {}
        return [self.judge(task, observed[task.key]) for task in tasks]

    def judge(self, task: Task, seen: Observation) -> Trial:
        return judged(task, seen, self.lab.build_info(task.build), self.expecting)

    def timed(self, trials: Sequence[Trial]) -> list[Trial]:
        tasks = [trial.task(trial.case) for trial in trials]
        seen = self.lab.with_timings(tasks, {trial.cell.key: trial.observation for trial in trials})
        return [self.judge(task, seen[task.key]) for task in tasks]

    @contextlib.contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Once these seconds have passed, `run` and `check_time` raise OutOfTime."""
        self._deadline = time.monotonic() + seconds
        try:
            with self.lab.until(self._deadline):
                yield
        finally:
            self._deadline = math.inf

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def check_time(self) -> None:
        if not self.seconds_left:
            raise OutOfTime


def record_of(trials: Sequence[Trial]) -> Record:
    """A script may hand over other models on each build, and its case in the record must know them all."""
    cases: dict[str, Case] = {}
    for case, *_ in trials:
        old, new = cases.get(case.info.id, case).expectation, case.expectation
        invalid = tuple(sorted({*old.invalid_handed, *new.invalid_handed}))
        cases[case.info.id] = case.expecting(handed=old.handed | new.handed, invalid_handed=invalid)
    return Record(
        builds={trial.cell.build: trial.build for trial in trials},
        cases={name: case.info for name, case in cases.items()},
        expectations={name: case.expectation for name, case in cases.items()},
        observations={trial.cell.key: trial.observation.without_models() for trial in trials},
    )


def is_failure(cell: Cell) -> bool:
    """Whether the cell shows a fault of TVM, rather than a known one of that build."""
    return cell.outcome in FAILURES and not cell.caveat


def has_verdict(cell: Cell) -> bool:
    return is_failure(cell) or cell.outcome in ("pass", "compiled")
