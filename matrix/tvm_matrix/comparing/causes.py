"""This module gathers changes into causes, and names each by its operators."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from tvm_matrix.comparing.changes import HARM, Change
from tvm_matrix.files import digest
from tvm_matrix.judge.messages.signature import gist
from tvm_matrix.model import HOST_TARGET, CaseInfo, Cell


class Subject(NamedTuple):
    text: str
    # An expansion is the model of simpler operators by which ONNX defines an operator.
    kind: Literal["operator", "expansion", "title"]


class Test(NamedTuple):
    """A test is one family of cases on one frontend, on all targets. The most telling change is first."""

    changes: tuple[Change, ...]
    subjects: tuple[Subject, ...]

    @property
    def example(self) -> Change:
        return self.changes[0]

    @property
    def operators(self) -> list[str]:
        return [subject.text for subject in self.subjects if subject.kind == "operator"]


class Cause(NamedTuple):
    tests: tuple[Test, ...]
    # Its place on the notes' page.
    anchor: str

    @property
    def example(self) -> Change:
        return self.tests[0].example

    @property
    def changes(self) -> list[Change]:
        return [change for test in self.tests for change in test.changes]

    @property
    def shared_features(self) -> list[str]:
        """If every test is a case of a grid, these are the words for the features that they all have."""
        cases = [test.example.case for test in self.tests]
        on_a_grid = all(case.grid_point for case in cases)
        return [tag for tag in cases[0].tags if on_a_grid and all(tag in case.tags for case in cases)]

    @property
    def subjects(self) -> list[Subject]:
        """These are the operators if any test shows one, or else the titles. The commonest is first."""
        found = Counter(subject for test in self.tests for subject in test.subjects)
        ranked = [subject for subject, _ in found.most_common()]
        return [subject for subject in ranked if subject.kind == "operator"] or ranked


def telling_cell(change: Change) -> Cell:
    """Returns the cell that explains the change: the failure that came, or the one that went."""
    old, new = change.cells
    if change.kind == "build-fault":
        return new if new.caveat else old
    if change.kind in ("added", "behaviour"):
        return new if new.outcome == "wrong" else old
    return old if change.kind in ("fixed", "supported", "compiles") else new


def shows_both(change: Change) -> bool:
    return change.kind in ("worse", "different", "behaviour", "message-better", "message-worse", "flaky")


def causes_of(changes: Iterable[Change], cases: Mapping[str, CaseInfo]) -> list[Cause]:
    """Groups changes of one kind by their cause. The most urgent cause is first."""
    by_test: defaultdict[tuple[str, ...], list[Change]] = defaultdict(list)
    for change in changes:
        by_test[change.case.family, change.lane.old, change.lane.new].append(change)
    tests = [_test(same, cases) for same in by_test.values()]
    found: defaultdict[tuple[object, ...], list[Test]] = defaultdict(list)
    for test in sorted(tests, key=_simplicity):
        found[_key(test, found)].append(test)
    return sorted((Cause(tuple(same), _anchor(same[0].example)) for same in found.values()), key=_urgency)


def _simplicity(test: Test) -> tuple[bool, int, str]:
    """A larger model joins the cause of an operator that it uses, and a cause's first test is its example."""
    case = test.example.case
    return not test.operators, len(case.grid_point.features) if case.grid_point else 0, case.id


def _anchor(change: Change) -> str:
    return f"{change.kind}-{digest(change.case.id, change.lane)[:8]}"


def _test(changes: Sequence[Change], cases: Mapping[str, CaseInfo]) -> Test:
    def order(change: Change) -> tuple[object, ...]:
        return -_harm(change), change.lane.target != HOST_TARGET, len(change.case.id), change.case.id

    ordered = tuple(sorted(changes, key=order))
    return Test(ordered, _subjects(ordered[0], cases))


def _subjects(change: Change, cases: Mapping[str, CaseInfo]) -> tuple[Subject, ...]:
    case = change.case
    if operator := case.sole_operator:
        return (Subject(operator, "operator"),)
    words = set(re.findall(r"\w+", telling_cell(change).message)) - {"Constant"}
    if not case.invalid and (named := [name for name in case.onnx_operators if name in words]):
        return tuple(Subject(name, "operator") for name in named)
    if case.grid_point:
        return (Subject(case.grid_point.operator, "operator"),)
    original = cases.get(case.expansion_of or "")
    if original and (operator := original.sole_operator):
        return (Subject(operator, "expansion"),)
    return (Subject(case.title or case.id, "title"),)


def _key(test: Test, known: Mapping[tuple[object, ...], list[Test]]) -> tuple[object, ...]:
    change = test.example
    cell = telling_cell(change)
    if change.kind == "build-fault":
        return cell.build, cell.caveat
    if change.case.grid_point and cell.has_a_message and not change.kind.startswith("message"):
        # A grid meets one fault in many operators, and a signature would tell those apart.
        return cell.outcome, gist(cell.message)
    if cell.outcome != "wrong":
        cells = change.cells if change.kind.startswith("message") else (cell,)
        return cell.outcome, *(each.signature or each.message or each.case for each in cells)
    # A wrong result has no message, so all that is known of its cause is the operator.
    uses = () if change.case.invalid else test.operators or change.case.onnx_operators
    keys = [(cell.frontend, Subject(name, "operator")) for name in uses]
    shared = max(keys, key=lambda key: len(known.get(key, ())), default=None)
    return shared if shared and shared in known else (cell.frontend, test.subjects[0])


def _harm(change: Change) -> int:
    old, new = change.cells
    if change.kind.startswith("message"):
        return abs((new.grade or 0) - (old.grade or 0))
    return HARM.get(telling_cell(change).outcome, -1)


def is_rounding(change: Change) -> bool:
    mismatch = telling_cell(change).mismatch
    return mismatch is not None and mismatch.aspect == "rounding"


def _urgency(cause: Cause) -> tuple[object, ...]:
    change = cause.example
    # Rounding, or taking an invalid program, is less urgent than failing on a valid one.
    mild = change.case.invalid or all(map(is_rounding, cause.changes))
    return mild, -_harm(change), -len(cause.tests), change.case.id
