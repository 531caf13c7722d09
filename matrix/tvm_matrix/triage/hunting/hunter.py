"""This module runs a hunt's rounds. A round's cases depend only on the seed and on the rounds before it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from tvm_matrix.errors import Broken
from tvm_matrix.model import HOST_TARGET, ColumnKey, Finding, Search
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.hunting.confirming import Confirmed, confirm, first_keys
from tvm_matrix.triage.hunting.known_causes import is_worth_finding
from tvm_matrix.triage.hunting.leaning import Yield, weights_of, with_case
from tvm_matrix.triage.search.bench import Bench, Trial
from tvm_matrix.triage.search.failure import Failure

CASES_IN_A_ROUND = 24


@dataclass
class Hunter:
    bench: Bench
    seed: int
    # Every build that was asked for, and the columns on which new cases run.
    builds: Sequence[str]
    searched: Sequence[ColumnKey]
    # The keys of the causes that are not to be reported again.
    known: set[str]
    # The findings of the folder. A round that was cut off may have made some of them.
    earlier: Sequence[Finding]
    # It is given each new cause, with the number of its case.
    keep: Callable[[Confirmed, int], None]
    _credited: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.known |= {key for finding in self.earlier for key in finding.causes}
        self._credited = {finding.case for finding in self.earlier if finding.seed == self.seed}

    def rounds(self, search: Search) -> Iterator[Search]:
        """Yields the search after each round, until the bench raises OutOfTime."""
        while True:
            weights, numbers = weights_of(search), range(search.cases, search.cases + CASES_IN_A_ROUND)
            drawn = {number: one for number in numbers if (one := self._draw(number, weights))}
            failing = self._failures([subject for subject, _ in drawn.values()])
            search = search.model_copy(update={"lost": search.lost + len(numbers) - len(drawn)})
            for number, (subject, ingredients) in drawn.items():
                trials = [trial for trial in failing if trial.cell.case == subject.case.info.id]
                search = with_case(search, ingredients, self._follow(number, subject, trials))
            yield search

    def _draw(self, number: int, weights: dict[str, float]) -> tuple[Subject, tuple[str, ...]] | None:
        self.bench.check_time()
        drawn = self.bench.oracle.attempt("tvm_matrix.programs.onnx.hunted:draw", self.seed, number, weights)
        return cast(tuple[Subject, tuple[str, ...]] | None, drawn)

    def _failures(self, subjects: Sequence[Subject]) -> list[Trial]:
        """A case goes to the GPU only if it did not fail on the CPU, where the same fault would show."""
        tasks = [Task(subject.case, *column) for subject in subjects for column in self.searched]
        trials = self.bench.run([task for task in tasks if task.target == HOST_TARGET])
        failed = {trial.cell.key[:3] for trial in trials if trial.cell.outcome != "pass"}
        trials += self.bench.run(
            [one for one in tasks if one.target != HOST_TARGET and one.key[:3] not in failed]
        )
        if trials and all(trial.cell.outcome == "broken" for trial in trials):
            raise Broken(f"Every cell of a round was broken. {trials[0].cell.message}")
        return [trial for trial in trials if is_worth_finding(trial.cell)]

    def _follow(self, number: int, subject: Subject, trials: Sequence[Trial]) -> Yield:
        frontends = list(dict.fromkeys(column.frontend for column in self.searched))
        for trial in trials:
            failure = Failure(self.bench, subject, trial)
            if not self.known.isdisjoint(first_keys(failure)):
                continue
            if confirmed := confirm(failure, self.known, self.builds, frontends):
                self.keep(confirmed, number)
                self.known.update(confirmed.causes)
                self._credited.add(number)
        if number in self._credited and trials:
            return "new"
        return "known" if trials else "nothing"
