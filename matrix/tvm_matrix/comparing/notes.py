"""This module arranges changes for a reader: sections by kind, worst first, and groups by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tvm_matrix.comparing.causes import Cause, shows_both, telling_cell
from tvm_matrix.comparing.changes import Change, Counted, Kind, Pairing
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.findings import Findings, Topic, causes_by_topic, findings_of, headline
from tvm_matrix.comparing.missing_operators import missing_operators
from tvm_matrix.comparing.sides import Side, is_third_party
from tvm_matrix.comparing.speed import Speeds, compare_speeds
from tvm_matrix.comparing.surroundings import other_differences
from tvm_matrix.model import FAILURES, FRONTENDS, HOST_TARGET, TARGETS, VERDICTS, Cell
from tvm_matrix.wording import count

# In the order of the page, each with its heading and what it holds.
SECTIONS: dict[Kind, tuple[str, str]] = {
    "regression": ("Regressions", "These worked before, and do not now."),
    "worse": (
        "Failures that got worse",
        "These failed before too, but now crash, hang or give a wrong result.",
    ),
    "fixed": ("Fixes", "These failed before, and pass now."),
    "supported": ("Newly supported", "TVM refused these as not implemented, and now passes them."),
    "compiles": ("Now compiles for CUDA", "The kernels build. They have not run, for lack of a GPU."),
    "message-better": ("Messages that got better", "Graded from 0, nothing usable, to 4."),
    "message-worse": ("Messages that got worse", "Graded from 0, nothing usable, to 4."),
    "removed": ("Features removed", "The newer side lacks what these cases use."),
    "added": ("Features added", "The older side lacked what these cases use."),
    "behaviour": (
        "Changed behaviour",
        "The values changed where ONNX does not settle them, as mostly on NaN. Neither side is wrong.",
    ),
    "different": ("Still failing, in another way", "Neither a regression nor a fix."),
    "waived": ("Waived regressions", "These do not fail the gate."),
    "flaky": ("Flaky", "These vary from run to run, so the difference shows nothing."),
    "build-fault": (
        "Faults of a build",
        "A known fault of one build explains these. A user of upstream's release would not meet it.",
    ),
}
_LEFT_OUT: dict[Kind, str] = {
    "new-case": "of new cases",
    "changed-case": "of cases that changed",
    "unmeasured": "that one side did not run to a verdict",
}


class Entry(NamedTuple):
    """An entry is one case within a group, with each lane in which it changed that way."""

    change: Change
    places: tuple[str, ...]


class Group(NamedTuple):
    title: str
    entries: tuple[Entry, ...]
    # Set on the first group of each cause.
    anchor: str = ""

    @property
    def example(self) -> Change:
        return self.entries[0].change


class Section(NamedTuple):
    kind: Kind
    title: str
    about: str
    groups: tuple[Group, ...]
    crossing: bool = False

    @property
    def anchor(self) -> str:
        return f"move-{self.kind}" if self.crossing else self.kind

    @property
    def causes(self) -> int:
        return sum(bool(group.anchor) for group in self.groups)

    @property
    def cases(self) -> int:
        return len({entry.change.case.id for group in self.groups for entry in group.entries})


class Rate(NamedTuple):
    """Both pass rates count only the cells that have a verdict on both sides, to share a denominator."""

    place: str
    cells: int
    old_passes: int
    new_passes: int


class Notes(NamedTuple):
    title: str
    verdict: str
    warnings: tuple[str, ...]
    rates: tuple[Rate, ...]
    sections: tuple[Section, ...]
    new_operators: tuple[str, ...]
    # Said of whole frontends, in the section of removed features.
    removals: tuple[str, ...]
    left_out: str
    speeds: Speeds
    # For one comparison: what its summary is made of, and the count of its cases.
    findings: Findings | None = None
    tally: str = ""
    # Each side of that comparison has its label.
    sides: tuple[tuple[str, Side], ...] = ()


def release_notes(comparison: Comparison) -> Notes:
    old, new = comparison.old, comparison.new
    findings = findings_of(comparison)
    notes = _notes([comparison], f"TVM {old.build.id} → {new.build.id}", findings.causes)
    sides = ("Old", old), ("New", new)
    return notes._replace(sides=sides, findings=findings, verdict=headline(findings), tally=notes.verdict)


def notes_of(comparisons: Sequence[Comparison], title: str) -> Notes:
    changes = [change for comparison in comparisons for change in comparison.changes]
    causes = causes_by_topic(changes, {each.case.id: each.case for each in changes})
    return _notes(comparisons, title, causes)


def _notes(comparisons: Sequence[Comparison], title: str, causes: Mapping[Topic, list[Cause]]) -> Notes:
    kinds = count_kinds(comparisons)
    by_build = len({comparison.new.build.id for comparison in comparisons}) > 1
    gone = dict.fromkeys((one.new.build.id, name) for one in comparisons for name in one.removed_frontends)
    removals = tuple(f"{build} has no {frontend.title()}." for build, frontend in gone)
    sections = tuple(
        _section(topic, causes.get(topic, []), by_build)
        for topic in (Topic(kind, crossing) for crossing in (False, True) for kind in SECTIONS)
        if topic in causes or (topic == Topic("removed") and removals)
    )
    left_out = [f"{count(kinds[kind], 'cell')} {why}" for kind, why in _LEFT_OUT.items() if kinds[kind]]
    compared = sum(comparison.compared for comparison in comparisons)
    speeds = compare_speeds(*comparisons)
    warnings = [*chain(*map(_warnings, comparisons)), *speeds.warnings]
    return Notes(
        speeds=speeds,
        title=title,
        verdict=f"{_verdict(sections, compared)} {speeds.sentence}".strip(),
        warnings=tuple(dict.fromkeys(warnings)),
        rates=tuple(_rates(comparisons, by_build)),
        sections=sections,
        new_operators=tuple(sorted({name for each in comparisons for name in new_operators(each)})),
        removals=removals,
        left_out=f"Not compared: {'; '.join(left_out)}." if left_out else "",
    )


def count_kinds(comparisons: Sequence[Comparison]) -> Counter[Kind]:
    kinds = Counter[Kind]()
    for counted, number in (item for comparison in comparisons for item in comparison.counts.items()):
        kinds[counted.kind] += number
    return kinds


def _verdict(sections: Sequence[Section], compared: int) -> str:
    if not compared:
        return "Nothing could be compared: no cell was measured on both sides."
    if not sections:
        return f"No change in {count(compared, 'cell')}."
    cases = Counter({section.anchor: section.cases for section in sections})
    parts = [f"{count(cases['regression'], 'case')} regressed"] if cases["regression"] else []
    if moved := cases["move-regression"]:
        parts.append(f"{count(moved, 'case')} regressed in the move between frontends")
    parts = parts or ["No case regressed"]
    others = {
        "worse": "got worse",
        "removed": "no longer run",
        "behaviour": "changed behaviour",
        "fixed": "fixed",
        "supported": "newly supported",
        "waived": "waived",
        "flaky": "flaky",
    }
    for kind, word in others.items():
        # The gate's own kinds hold across frontends too.
        number = cases[kind] + (cases[f"move-{kind}"] if kind in ("waived", "flaky") else 0)
        if number:
            parts.append(f"{number:,} {word}")
    return f"{', '.join(parts)}, in {count(compared, 'cell')} compared."


def _warnings(comparison: Comparison) -> Iterable[str]:
    for side in (comparison.old, comparison.new):
        build = side.build
        if is_third_party(build):
            origin = f" ({build.origin})" if build.origin else ""
            yield (
                f"{build.id} is a third-party build{origin}, not upstream's release. "
                "A difference may come from that build rather than from TVM."
            )
        if build.status != "ready":
            yield f"{build.id} is {build.status}. {build.detail}"
        if build.recorded:
            yield f"{build.id} was not run here: its results were recorded on {build.measured}."
        elif side.recorded_cells:
            yield f"For {build.id}, {count(side.recorded_cells, 'cell')} came from earlier runs."
    if differences := other_differences(comparison):
        yield differences
    if any(counted.lane.old != counted.lane.new for counted in comparison.counts):
        yield (
            "This crosses the change of IR. A case marked with an arrow ran on one frontend before and "
            "on the other now, so it shows what a move between them meets."
        )


def _place(build: str, lane: Pairing, by_build: bool) -> str:
    return f"{build}: {lane}" if by_build else str(lane)


def _executed(pairs: Iterable[Counted]) -> set[Pairing]:
    """Returns the pairings that have a pass rate. Without a device, only refusals reach a verdict."""
    ran, only_compiled = set(), set()
    for _, lane, old, new, invalid in (pair for pair in pairs if pair.old and pair.new):
        if "compiled" in (old, new):
            only_compiled.add(lane)
        elif lane.target == HOST_TARGET or ({old, new} & {"pass", "wrong"} and not invalid):
            ran.add(lane)
    return ran - only_compiled


def _rates(comparisons: Sequence[Comparison], by_build: bool) -> Iterable[Rate]:
    by_id: defaultdict[str, Counter[Counted]] = defaultdict(Counter)
    for comparison in comparisons:
        by_id[comparison.new.build.id] += comparison.counts
    for build, counts in by_id.items():
        for lane in sorted(_executed(counts), key=_lane_order):
            # What a fault of a build or chance decided is neither a pass gained nor a pass lost.
            judged = [
                (pair, number)
                for pair, number in counts.items()
                if pair.lane == lane and {pair.old, pair.new} <= VERDICTS
                if pair.kind not in (*_LEFT_OUT, "build-fault", "flaky")
            ]
            if cells := sum(number for _, number in judged):
                old = sum(number for pair, number in judged if pair.old == "pass")
                new = sum(number for pair, number in judged if pair.new == "pass")
                yield Rate(_place(build, lane, by_build), cells, old, new)


def _lane_order(lane: Pairing) -> tuple[bool, int, int]:
    return lane.old != lane.new, FRONTENDS.index(lane.old), TARGETS.index(lane.target)


def _section(topic: Topic, causes: Sequence[Cause], by_build: bool) -> Section:
    title, about = SECTIONS[topic.kind]
    if topic.crossing:
        lane = causes[0].example.lane
        title = f"{lane.old.title()} → {lane.new.title()}: {title}"
        about += " That is a difference between the frontends, and no change in either."
    groups = (group for cause in causes for group in _groups(cause, by_build))
    return Section(topic.kind, title, about, tuple(groups), topic.crossing)


def _groups(cause: Cause, by_build: bool) -> Iterable[Group]:
    """Groups a cause's cases by the words in which they failed."""
    found: defaultdict[tuple[object, ...], dict[tuple[object, ...], list[Change]]] = defaultdict(dict)
    for change in cause.changes:
        entry = change.case.id, change.confirmation, change.detail
        found[_symptom(change)].setdefault(entry, []).append(change)
    for place, cases in enumerate(found.values()):
        entries = [
            Entry(same[0], tuple(_place(each.cells[1].build, each.lane, by_build) for each in same))
            for same in cases.values()
        ]
        entries.sort(key=lambda entry: (not entry.change.case.report, entry.change.case.id))
        yield Group(_title(entries[0].change), tuple(entries), "" if place else cause.anchor)


def _symptom(change: Change) -> tuple[object, ...]:
    cell = telling_cell(change)
    if change.kind == "build-fault":
        return cell.build, cell.caveat
    cells = change.cells if shows_both(change) else (cell,)
    return _title(change), *(each.signature or each.message or each.case for each in cells)


def _title(change: Change) -> str:
    old, new = change.cells
    if change.kind in ("message-better", "message-worse"):
        return f"Grade {old.grade} → {new.grade}"
    if change.kind == "build-fault":
        return f"A fault of {telling_cell(change).build}"
    before, after = (_ending(cell, change.case.invalid, cell is new) for cell in (old, new))
    text = f"{before} → {after}"
    return text[0].upper() + text[1:]


def _ending(cell: Cell, invalid: bool, now: bool) -> str:
    if cell.outcome == "wrong":
        return "invalid program accepted" if invalid else "silent wrong result"
    if cell.outcome == "pass":
        return "refused" if invalid else "pass"
    if cell.outcome == "n/a":
        return "no longer runs" if now else "absent"
    return f"{cell.outcome} at {cell.stage}" if cell.stage and cell.outcome in FAILURES else cell.outcome


def new_operators(comparison: Comparison) -> Iterable[str]:
    """Yields the operators that the older side's ONNX importer lacked, and that now pass in a model."""
    missing = missing_operators(comparison.old)
    for change in comparison.of_kind("supported"):
        if not change.case.invalid and change.lane.old == change.lane.new:
            yield from (name for name in change.case.onnx_operators if (change.lane.old, name) in missing)
