"""Findings are a comparison's changes by cause. This module also writes their headline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tvm_matrix.comparing.causes import Cause, causes_of, is_rounding
from tvm_matrix.comparing.changes import NOT_COMPARED, Change, Kind, as_if_settled
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.speed import Speeds, compare_speeds
from tvm_matrix.model import CaseInfo
from tvm_matrix.names.differences import NameChanges
from tvm_matrix.names.timeline import changes_between
from tvm_matrix.wording import count, listed


class Topic(NamedTuple):
    kind: Kind
    # One frontend before and the other now, which is no change in either.
    crossing: bool = False


class Findings(NamedTuple):
    comparison: Comparison
    causes: dict[Topic, list[Cause]]
    names: NameChanges | None
    speeds: Speeds

    def of(self, *kinds: Kind, crossing: bool = False) -> list[Cause]:
        return [cause for kind in kinds for cause in self.causes.get(Topic(kind, crossing), ())]

    @property
    def newly_wrong(self) -> list[Cause]:
        """These give a wrong result now. They are no regressions, because they did not pass before either."""
        causes = self.of("worse", "added")
        return [cause for cause in causes if as_if_settled(cause.example.cells[1].brief) == "wrong"]

    @property
    def newly_fatal(self) -> list[Cause]:
        return [cause for cause in self.of("worse") if cause.example.cells[1].outcome != "wrong"]

    @property
    def cures(self) -> list[Cause]:
        """These pass now, and without a retry, which the older side may never have had."""
        return [cause for cause in self.of("fixed", "supported") if not needs_a_retry(cause)]


def needs_a_retry(cause: Cause) -> bool:
    return all(change.cells[1].needed for change in cause.changes)


def findings_of(comparison: Comparison) -> Findings:
    old, new = comparison.old, comparison.new
    causes = causes_by_topic(comparison.changes, old.cases | new.cases)
    return Findings(comparison, causes, changes_between(old.build, new.build), compare_speeds(comparison))


def causes_by_topic(changes: Iterable[Change], cases: Mapping[str, CaseInfo]) -> dict[Topic, list[Cause]]:
    topics: defaultdict[Topic, list[Change]] = defaultdict(list)
    for change in changes:
        if change.kind != "same" and change.kind not in NOT_COMPARED:
            topics[Topic(change.kind, change.lane.old != change.lane.new)].append(change)
    return {topic: causes_of(members, cases) for topic, members in topics.items()}


def number_of_tests(causes: Iterable[Cause]) -> int:
    return sum(len(cause.tests) for cause in causes)


def headline(findings: Findings) -> str:
    """The headline counts causes, and says that nothing broke only of what was compared."""
    comparison = findings.comparison
    name = comparison.new.build.id
    harms = _harms(findings)
    clauses = [*_removals(findings), *([f"has {listed(harms)}"] if harms else [])]
    sentences = [f"{name} {listed(clauses, ', and ')}."] if clauses else []
    if lost := number_of_tests(findings.of("regression", crossing=True)):
        lane = findings.of("regression", crossing=True)[0].example.lane
        sentences.append(
            f"The move from {lane.old.title()} to {lane.new.title()} breaks {count(lost, 'test')}."
        )
    if not comparison.compared:
        return " ".join([*sentences, "No test could be compared: no cell was measured on both sides."])
    if not sentences:
        sentences.append(f"Nothing that was compared broke in {name}.")
    if cures := findings.cures:
        tests = count(number_of_tests(cures), "test")
        sentences.append(f"It fixes {count(len(cures), 'cause')} of failure, in {tests}.")
    return " ".join(sentences)


def _removals(findings: Findings) -> list[str]:
    parts = [f"removes {frontend.title()}" for frontend in findings.comparison.removed_frontends]
    if findings.names and (gone := len(findings.names.breaking)):
        parts.append(f"removes or moves {count(gone, 'Python name')}")
    if not parts and (
        tests := number_of_tests(findings.of("removed") + findings.of("removed", crossing=True))
    ):
        parts.append(f"removes features that {count(tests, 'test')} used")
    return parts


def _harms(findings: Findings) -> list[str]:
    wrong = findings.newly_wrong
    silent = [cause for cause in wrong if not all(map(is_rounding, cause.changes))]
    fatal = Counter(cause.example.cells[1].outcome for cause in findings.newly_fatal)
    counts = (
        (len(findings.of("regression")), "regression"),
        (len(silent), "new silent wrong result"),
        (len(wrong) - len(silent), "new rounding error"),
        (fatal["crash"], "new crash"),
        (fatal["timeout"], "new hang"),
        (len({one.pair.case.id for one in findings.speeds.slowdowns}), "slowdown"),
    )
    return [count(number, noun) for number, noun in counts if number]
