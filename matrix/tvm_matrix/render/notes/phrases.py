"""This module words the lines of a summary, as parts that each format links in its own way."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeAlias

from tvm_matrix.comparing.causes import Cause, Subject, is_rounding, telling_cell
from tvm_matrix.judge.messages import normalise
from tvm_matrix.judge.messages.text import shorten
from tvm_matrix.model import HOST_TARGET, TARGET_INFO
from tvm_matrix.names.differences import NameChange
from tvm_matrix.names.requirements import RequirementChange
from tvm_matrix.render.notes.text import link_label, one_line, safe_link
from tvm_matrix.wording import count, listed

_QUOTED = 90
_TITLE = 90
# A title takes the room of about this many operators.
_TITLE_WEIGHT = 3
_WRONG = {
    "values": "wrong values",
    "shape": "wrong shape",
    "dtype": "wrong dtype",
    "count": "wrong number of outputs",
    "rounding": "rounding beyond the tolerance",
}
_FAILED = {"error": "error", "unsupported": "refused", "crash": "crash", "timeout": "hang"}
_BEFORE = {"unsupported": "refused it", "error": "raised an error", "crash": "crashed", "timeout": "hung"}


class Part(NamedTuple):
    text: str
    code: bool = False
    # What it links to, if anything: cells, a Python name, the timings, or a page elsewhere.
    causes: tuple[Cause, ...] = ()
    name: NameChange | None = None
    timed: bool = False
    address: str | None = None


Line: TypeAlias = list[Part]


def joined(parts: Sequence[Part], total: int) -> Line:
    """Joins the parts as in "a, b and 3 more"."""
    items = [*parts, Part(f"{total - len(parts):,} more")] if total > len(parts) else list(parts)
    line = items[:1]
    for place, item in enumerate(items[1:], 2):
        line += [Part(" and " if place == len(items) else ", "), item]
    return line


def subject_parts(
    causes: Sequence[Cause], wanted: Callable[[Subject], bool] = lambda _: True, most: int = 12
) -> Line:
    """Lists operators before titles, each once, the one with the most tests first."""
    found: defaultdict[Subject, list[Cause]] = defaultdict(list)
    for cause in causes:
        for subject in filter(wanted, cause.subjects):
            # Tests with no subject of their own go with the cause's.
            tests = tuple(test for test in cause.tests if subject in test.subjects or not test.operators)
            found[subject].append(cause._replace(tests=tests))

    def order(subject: Subject) -> tuple[bool, int]:
        return subject.kind != "operator", -sum(len(cause.tests) for cause in found[subject])

    parts, used = [], 0
    for subject in sorted(found, key=order):
        used += 1 if subject.kind == "operator" else _TITLE_WEIGHT
        if used <= most or len(found) == 1:
            parts.append(_subject(subject)._replace(causes=tuple(found[subject])))
    return joined(parts, len(found))


def _subject(subject: Subject) -> Part:
    text = shorten(one_line(subject.text), _TITLE)
    if subject.kind == "operator":
        return Part(text, code=True)
    return Part(f"the expansion of {text}" if subject.kind == "expansion" else f"“{text}”")


def report_parts(causes: Sequence[Cause], most: int, but: Container[str | None] = ()) -> Line:
    """Links the reports whose own symptom showed. A control, or another failure, says nothing of them."""
    changes = (change for cause in causes for change in cause.changes if change.case.report not in but)
    links = {safe_link(change.case.report): None for change in changes if telling_cell(change).symptom}
    parts = [Part(link_label(link), address=link) for link in links if link]
    return joined(parts[:most], len(parts))


def cause_line(cause: Cause, with_frontend: bool) -> Line:
    change = cause.example
    old, new = change.cells
    line = subject_parts([cause], most=4)
    line += [Part(f" with {listed(cause.shared_features)}")] if cause.shared_features else []
    targets = dict.fromkeys(each.lane.target for each in cause.changes)
    places = [listed(sorted({each.lane.new.title() for each in cause.changes}))] if with_frontend else []
    if HOST_TARGET not in targets:
        places += [f"on {listed([TARGET_INFO[target].label for target in targets])}"]
    line.append(Part(f" ({' '.join(places)}): " if places else ": "))
    if new.outcome == "wrong":
        before = f", where {old.build} {_BEFORE[old.outcome]}" if old.outcome in _BEFORE else ""
        line.append(Part(_wrong_words(cause) + before))
    else:
        line.append(Part(_FAILED[new.outcome] + (f" at {new.stage}" if new.stage else "")))
        if new.outcome in ("error", "unsupported") and new.message:
            line += [Part(", "), Part(shorten(one_line(normalise(new.message[:4000])), _QUOTED), code=True)]
    return line + _extent(cause)


def _wrong_words(cause: Cause) -> str:
    if cause.example.case.invalid:
        return "this invalid program is accepted"
    changes = [test.example for test in cause.tests]
    cells = [change.cells[1] for change in changes if not is_rounding(change)] or [cause.example.cells[1]]
    aspects = (cell.mismatch.aspect if cell.mismatch else "" for cell in cells)
    return listed(list(dict.fromkeys(_WRONG.get(aspect, "wrong result") for aspect in aspects)))


def _extent(cause: Cause) -> Line:
    """A case that was written for a report says in its title when the failure shows."""
    case = cause.example.case
    own = sum(bool(test.operators) for test in cause.tests) or len(cause.tests)
    larger = len(cause.tests) - own
    line = [Part(f", in {count(own, 'test')}" + (f" and {count(larger, 'larger model')}" if larger else ""))]
    if len(cause.tests) == 1 and case.title and not (case.edition or case.grid_point):
        line = [Part(", in "), _subject(Subject(case.title, "title"))] if cause.tests[0].operators else []
    reports = report_parts([cause], most=2)
    return [*line, Part(" ("), *reports, Part(")")] if reports else line


def name_part(change: NameChange) -> Part:
    return Part(change.name, code=True, name=change)


def name_line(change: NameChange) -> Line:
    found = change.replacement
    line = [name_part(change), Part(" is now " if found and found.sure else " is gone")]
    if found:
        opening = (
            "" if found.sure else "; its successor is " if found.basis == "successor" else "; a guess is "
        )
        line += [Part(opening), Part(found.name, code=True)]
    users = [
        count(number, noun)
        for number, noun in ((change.tutorials, "tutorial"), (change.tests, "test file"))
        if number
    ]
    return [*line, Part(f" (used by {listed(users)})")] if users else line


def requirement_words(changes: Sequence[RequirementChange]) -> Line:
    line: Line = []
    for package, before, after in changes:
        if after is not None:
            was = "" if before is None else f" (was {before or 'any version'})"
            line += [Part(", " if line else "Needs "), Part(f"{package}{after}", code=True), Part(was)]
    if dropped := [Part(change.package, code=True) for change in changes if change.after is None]:
        line += [Part(". No longer needs " if line else "No longer needs "), *joined(dropped, len(dropped))]
    return line
