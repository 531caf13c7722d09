"""This module words the gate's report."""

from collections import defaultdict
from collections.abc import Iterator

from tvm_matrix.comparing.gate import Gate
from tvm_matrix.comparing.notes import Notes, notes_of
from tvm_matrix.errors import EXIT_BROKEN, EXIT_REGRESSION
from tvm_matrix.model import Cell
from tvm_matrix.render.exports import badge
from tvm_matrix.render.terminal import broken_examples
from tvm_matrix.store.verdicts import Verdicts
from tvm_matrix.wording import count

_STATUS = {
    0: ("passed", "#0b6bb5"),
    EXIT_REGRESSION: ("regression", "#b3261e"),
    EXIT_BROKEN: ("incomplete", "#8a6100"),
}
_ABOUT_REGRESSIONS = (
    "These fail the gate. Each worked before, or was a failure that is now a wrong result or a crash."
)
_SHOWN_BROKEN = 3
_SHOWN_REASONS = 8


def gaps(verdicts: Verdicts) -> Iterator[str]:
    """Says which cells the harness lost or broke."""
    if pending := verdicts.header.pending:
        yield f"Lost: {count(pending, 'cell')} not-run, because a shard's results are missing."
    if broken := verdicts.total("broken"):
        yield f"Broken: {count(broken, 'cell')}, by a fault of the harness or the environment."
        for cell in broken_examples(verdicts, _SHOWN_BROKEN):
            yield f"Broken on {cell.build}: {cell.message}"


def gate_notes(gate: Gate) -> Notes:
    notes = notes_of(gate.comparisons, f"Gate: {gate_word(gate)}")
    warnings = [*gaps(gate.run), *(gate.slowdown.warnings if gate.slowdown else ()), *notes.warnings]
    if any(change.confirmation == "unconfirmed" for change in gate.regressions):
        warnings.append("An unconfirmed regression could not be rerun. It fails the gate all the same.")
    warnings += _passes_not_run(gate)
    warnings += _pairing(gate)
    warnings += [
        f"The waiver for {waiver.case} ({waiver.versions}) matched nothing." for waiver in gate.unused_waivers
    ]
    too_slow = gate.slowdown and gate.slowdown.exceeded
    verdict = ["The limit on slowdown is exceeded."] if too_slow else []
    if gate.unchecked_builds:
        verdict.append(f"No pass of the baseline could be checked on {', '.join(gate.unchecked_builds)}.")
    sections = (
        section._replace(about=_ABOUT_REGRESSIONS) if section.kind == "regression" else section
        for section in notes.sections
    )
    return notes._replace(
        verdict=" ".join([*verdict, notes.verdict, _coverage(gate)]),
        warnings=tuple(warnings),
        sections=tuple(sections),
    )


def _passes_not_run(gate: Gate) -> Iterator[str]:
    """Names the cells that passed in the baseline and have no verdict now, grouped by the reason."""
    by_reason: defaultdict[str, list[Cell]] = defaultdict(list)
    for change in gate.changes:
        if change.old and change.new and (change.old.outcome, change.new.outcome) == ("pass", "not-run"):
            by_reason[change.new.message].append(change.new)
    for reason, (first, *others) in list(by_reason.items())[:_SHOWN_REASONS]:
        more = f" and {count(len(others), 'more cell')}" if others else ""
        place = f"{first.build}: {first.lane.label}"
        yield f"Passed before, and not run now: {first.case} ({place}){more}. {reason}"


def _pairing(gate: Gate) -> Iterator[str]:
    """Says where a build was not simply set against its own column of the baseline."""
    new_builds = [name for name in gate.run.builds if name not in gate.baseline.builds]
    for comparison in gate.comparisons:
        name, other = comparison.new.build.id, comparison.old.build.id
        if name != other and comparison.compared:
            lacked = name if name in new_builds else f"some cells of {name}"
            cells = count(comparison.compared, "cell")
            yield f"The baseline lacks {lacked}, so it was checked against {other}, in {cells}."
    paired = {comparison.new.build.id for comparison in gate.comparisons}
    if alone := [name for name in new_builds if name not in paired]:
        yield f"Not checked, since the baseline has neither it nor an earlier release: {', '.join(alone)}."
    if missing := [name for name in gate.baseline.builds if name not in gate.run.builds]:
        yield f"In the baseline but not in this run: {', '.join(missing)}."


def _coverage(gate: Gate) -> str:
    unchecked, passes = gate.unchecked, gate.baseline.total("pass")
    where = ", ".join(f"{number:,} on {build}" for build, number in unchecked.items())
    text = f"Not checked: {unchecked.total():,} of the baseline's {count(passes, 'pass')}"
    return f"{text} ({where})." if where else f"{text}."


def gate_word(gate: Gate) -> str:
    return _STATUS[gate.status][0]


def gate_badge(gate: Gate) -> str:
    return badge("TVM gate", *_STATUS[gate.status])
