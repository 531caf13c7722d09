"""A summary puts a comparison in few enough words to paste. What breaks comes first."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tvm_matrix.comparing.causes import Cause, Subject, telling_cell
from tvm_matrix.comparing.changes import NOT_COMPARED, Counted
from tvm_matrix.comparing.findings import Findings, headline, needs_a_retry, number_of_tests
from tvm_matrix.comparing.missing_operators import missing_operators
from tvm_matrix.comparing.notes import count_kinds, new_operators
from tvm_matrix.comparing.sides import Side, is_third_party
from tvm_matrix.comparing.surroundings import other_differences
from tvm_matrix.model import REMEDY_WORDS, TARGET_INFO, VERDICTS, Outcome
from tvm_matrix.names.builds import key_of
from tvm_matrix.names.requirements import requirements_between
from tvm_matrix.render.notes.phrases import (
    Line,
    Part,
    cause_line,
    joined,
    name_line,
    name_part,
    report_parts,
    requirement_words,
    subject_parts,
)
from tvm_matrix.wording import count, listed

MAX_LINES = 40
# The title, the headline and the scope, with a blank line between them.
_FRAME = 5
_MOST_IN_A_SECTION = 7
_NAMES_IN_A_LINE = 8


class Chapter(NamedTuple):
    title: str
    tone: Literal["bad", "good", "plain"]
    lines: list[Line]


class Summary(NamedTuple):
    title: str
    headline: str
    chapters: list[Chapter]
    # What was compared, and what was not.
    scope: list[str]


def summarise(findings: Findings) -> Summary:
    old, new = findings.comparison.old, findings.comparison.new
    gains = list(_gains(findings))
    for room in range(_MOST_IN_A_SECTION, 0, -1):
        everything = *_losses(findings, room), Chapter("Fixed and new", "good", gains[: room + 2])
        chapters = [chapter for chapter in everything if chapter.lines]
        if _FRAME + sum(2 + len(chapter.lines) for chapter in chapters) <= MAX_LINES:
            break
    title = f"TVM {new.build.id}, against {old.build.id}"
    return Summary(title, headline(findings), chapters, list(_scope(findings)))


def _losses(findings: Findings, room: int) -> Iterator[Chapter]:
    """`room` is how many lines a list may take."""
    yield Chapter("Removed or moved", "bad", [*_features(findings), *_names(findings, room)])
    regressions = _each_cause(findings, findings.of("regression"), room)
    regressions += _list("Failed before too, but now crash or hang: ", findings.newly_fatal)
    yield Chapter("Regressions", "bad", regressions)
    yield Chapter("New silent wrong results", "bad", _each_cause(findings, findings.newly_wrong, room))
    unsettled = _list("Other values where ONNX does not settle them, as on NaN: ", findings.of("behaviour"))
    yield Chapter("Changed behaviour", "plain", unsettled)
    yield Chapter("Slower", "bad", _slowdowns(findings, min(room, 4)))
    yield Chapter("Requirements", "plain", _requirements(findings))
    yield _move(findings)


def _each_cause(findings: Findings, causes: Sequence[Cause], room: int) -> list[Line]:
    own = causes if len(causes) <= room else causes[: room - 1]
    several = len({*findings.comparison.old.frontends} & {*findings.comparison.new.frontends}) > 1
    lines = [cause_line(cause, with_frontend=several) for cause in own]
    rest = causes[len(own) :]
    return lines + _list(f"{count(len(rest), 'more cause' if own else 'cause')}: ", rest)


def _list(opening: str, causes: Sequence[Cause]) -> list[Line]:
    return [[Part(opening), *subject_parts(causes)]] if causes else []


def _features(findings: Findings) -> list[Line]:
    comparison = findings.comparison
    gone = comparison.removed_frontends
    lines = [[Part(f"{frontend.title()} is gone.")] for frontend in gone]
    causes = findings.of("removed") + findings.of("removed", crossing=True)
    others = [cause for cause in causes if cause.example.lane.new not in gone]
    return lines + _list("No longer runs: ", others)


def _names(findings: Findings, room: int) -> list[Line]:
    gone = findings.names.breaking if findings.names else []
    # A name that nothing used does not deserve a line.
    own = [change for change in gone[: room - 1] if change.weight]
    lines = list(map(name_line, own))
    if rest := gone[len(own) :]:
        parts = [name_part(change) for change in rest[:_NAMES_IN_A_LINE]]
        lines.append([Part("Also: " if own else ""), *joined(parts, len(rest))])
    return lines


def _slowdowns(findings: Findings, room: int) -> list[Line]:
    speeds = findings.speeds
    worse = [*speeds.slowdowns, *(one for one in speeds.worse if one not in speeds.slowdowns)]
    own = worse if len(worse) <= room else worse[: room - 1]
    lines = [
        [Part(one.pair.case.title or one.pair.case.id, timed=True), Part(f" {one.phrase}: {one.pair.lane}")]
        for one in own
    ]
    if rest := len(worse) - len(own):
        lines.append([Part(f"{count(rest, 'more figure' if own else 'figure')} got worse", timed=True)])
    return lines


def _requirements(findings: Findings) -> list[Line]:
    old, new = findings.comparison.old, findings.comparison.new
    changed = requirements_between(key_of(old.build), key_of(new.build))
    return [requirement_words(changed)] if changed else []


def _move(findings: Findings) -> Chapter:
    causes = findings.of("regression", crossing=True)
    if not causes:
        return Chapter("", "plain", [])
    old, new = (name.title() for name in causes[0].example.lane[:2])
    missing = missing_operators(findings.comparison.new)
    valid = [cause for cause in causes if not cause.example.case.invalid]

    def ending_in(*outcomes: Outcome) -> list[Cause]:
        return [cause for cause in valid if telling_cell(cause.example).outcome in outcomes]

    def is_missing(subject: Subject) -> bool:
        return subject.kind == "operator" and (causes[0].example.lane.new, subject.text) in missing

    refused = ending_in("unsupported")
    lists = {
        f"Silently wrong in {new}: ": subject_parts(ending_in("wrong")),
        f"Not implemented in {new}: ": subject_parts(refused, is_missing),
        f"Refused by {new} in some forms: ": subject_parts(refused, lambda one: not is_missing(one)),
        f"Errors and crashes in {new}: ": subject_parts(ending_in("error", "crash", "timeout")),
    }
    lines = [[Part(opening), *parts] for opening, parts in lists.items() if parts]
    lines = lines or _list(f"Accepted by {new}, though invalid: ", causes)
    title = f"From {old} to {new}: {count(number_of_tests(causes), 'test')} that {old} passed"
    return Chapter(title, "bad", lines)


def _gains(findings: Findings) -> Iterator[Line]:
    old, new = findings.comparison.old, findings.comparison.new
    if arrived := [frontend.title() for frontend in new.frontends if old.lacks(frontend)]:
        yield [Part(f"{listed(arrived)} is new.")]
    cures = findings.cures
    operators = set(new_operators(findings.comparison))
    wrong = [cause for cause in cures if telling_cell(cause.example).outcome == "wrong"]
    refused = [cause for cause in cures if cause.example.kind == "supported"]
    yield from _list("Wrong results fixed in ", [cause for cause in wrong if not cause.example.case.invalid])
    if parts := subject_parts(refused, lambda subject: subject.text in operators, most=24):
        yield [Part("New operators: "), *parts]
    yield from _list("Errors and crashes fixed in ", [one for one in cures if one not in wrong + refused])
    if parts := subject_parts(refused, lambda subject: subject.text not in operators):
        yield [Part("Wider support for "), *parts]
    briefs = (item for lane in new.lanes for item in new.briefs(lane).items())
    still_open = {new.cases[name].report for name, brief in briefs if brief.symptom}
    if parts := report_parts(cures, most=8, but=still_open):
        yield [Part("Reported failures that no longer reproduce: "), *parts]
    yield from _lesser_gains(findings, [cause for cause in wrong if cause.example.case.invalid])


def _lesser_gains(findings: Findings, refusals: Sequence[Cause]) -> Iterator[Line]:
    if findings.names and (added := findings.names.added):
        yield [Part("New Python names: "), *joined([name_part(change) for change in added[:5]], len(added))]
    if faster := findings.speeds.better:
        best = faster[0]
        more = f", and {count(len(faster) - 1, 'more figure')} got better" if len(faster) > 1 else ""
        yield [Part(best.pair.case.title or best.pair.case.id, timed=True), Part(f" {best.phrase}{more}")]
    # What the simulator ran is listed by what came of that.
    simulated = {
        change.case.id for cause in findings.cures + findings.newly_wrong for change in cause.changes
    }
    unrun = [cause for cause in findings.of("compiles") if cause.example.case.id not in simulated]
    yield from _list("Now compiles for CUDA, and has not run on a card: ", unrun)
    yield from _list("Invalid programs that are now refused: ", refusals)
    if retried := [cause for cause in findings.of("fixed", "supported") if needs_a_retry(cause)]:
        remedies = {remedy for cause in retried for remedy in cause.example.cells[1].needed}
        yield from _list(
            f"Passes with {' or '.join(map(REMEDY_WORDS.__getitem__, sorted(remedies)))}: ", retried
        )
    graded = [
        Part(f"{word} for {count(len(causes), 'cause')}", causes=tuple(causes))
        for word, causes in (
            ("better", findings.of("message-better")),
            ("worse", findings.of("message-worse")),
        )
        if causes
    ]
    if graded:
        yield [Part("Error messages: "), *joined(graded, len(graded))]


def _scope(findings: Findings) -> Iterator[str]:
    comparison = findings.comparison
    compared = [pair for pair in comparison.counts if pair.compared]
    if compared:
        targets = [
            f"{info.label} (compiled, not run)"
            if info.compiles_cuda and not any(map(_ran, pairs))
            else info.label
            for target, info in TARGET_INFO.items()
            if any(map(_reached_tvm, pairs := [pair for pair in compared if pair.lane.target == target]))
        ]
        yield f"From {count(comparison.compared, 'cell')}{f' on {listed(targets)}' if targets else ''}."
        yield "What broke is counted by cause, and a test's editions and variants count once."
    kinds = count_kinds([comparison])
    left_out = {
        "{} that only one side measured, or whose case changed": sum(kinds[kind] for kind in NOT_COMPARED),
        "{} with a known fault of a build": kinds["build-fault"],
        "{} whose outcome varies": kinds["flaky"],
    }
    lacking = [words.format(count(number, "cell")) for words, number in left_out.items() if number]
    lacking += [] if findings.speeds.compared else ["speed"]
    lacking += ["Python names"] if findings.names is None else []
    if lacking:
        yield f"Not compared: {'; '.join(lacking)}."
    yield from _origins((comparison.old, comparison.new))
    if differences := other_differences(comparison):
        yield differences


def _reached_tvm(pair: Counted) -> bool:
    return any(outcome in VERDICTS or outcome == "compiled" for outcome in (pair.old, pair.new))


def _ran(pair: Counted) -> bool:
    """Without a device, only refusals and failures to compile reach a verdict."""
    return not pair.invalid and any(outcome in ("pass", "wrong") for outcome in (pair.old, pair.new))


def _origins(sides: Sequence[Side]) -> Iterator[str]:
    for side in sides:
        if is_third_party(side.build):
            yield f"{side.build.id} is a third-party build, not upstream's release."
        if side.build.status != "ready":
            yield f"{side.build.id} is {side.build.status}."
    recorded = [side.build.id for side in sides if side.build.recorded]
    mixed = [side.build.id for side in sides if side.recorded_cells and not side.build.recorded]
    for builds, share in ((recorded, "the"), (mixed, "some")):
        if builds:
            yield f"For {listed(builds)}, {share} results are recorded ones."
