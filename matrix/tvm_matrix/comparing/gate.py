"""Holds a run to its baseline, by the rules in gate_rules.py."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from tvm_matrix.comparing import gate_rules
from tvm_matrix.comparing.changes import Change, Kind, Pairing
from tvm_matrix.comparing.comparison import (
    Comparison,
    Side,
    edited_cases,
    is_third_party,
    sides_of,
    version_of,
)
from tvm_matrix.comparing.reruns import Reruns, rerun_side
from tvm_matrix.comparing.slowdown_limit import SlowdownLimit, hold_to_limit
from tvm_matrix.comparing.waivers import Waiver
from tvm_matrix.errors import EXIT_BROKEN, EXIT_REGRESSION
from tvm_matrix.model import VERDICTS, BuildInfo, Cell, Frontend, Report, Results


class Gate(NamedTuple):
    # A build of the run has several if the baseline's own column does not cover it.
    comparisons: tuple[Comparison, ...]
    results: Results
    unused_waivers: tuple[Waiver, ...]
    # Builds that only the run, or only the baseline, has.
    new_builds: tuple[str, ...]
    missing_builds: tuple[str, ...]
    # Builds of the run on which the baseline has passes, and none of those was checked.
    unchecked_builds: tuple[str, ...]
    baseline_passes: tuple[Cell, ...]
    slowdown: SlowdownLimit | None

    @property
    def changes(self) -> list[Change]:
        return [change for comparison in self.comparisons for change in comparison.changes]

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.kind == "regression"]

    @property
    def unchecked(self) -> Counter[str]:
        """For each build of the baseline, how many of its passes no cell of the run was set against."""
        checked = {change.cells[0].key for change in self.changes if change.compared}
        return Counter(cell.build for cell in self.baseline_passes if cell.key not in checked)

    @property
    def status(self) -> int:
        if self.regressions or (self.slowdown and self.slowdown.exceeded):
            return EXIT_REGRESSION
        if self.unchecked_builds or (self.slowdown and not self.slowdown.checked):
            return EXIT_BROKEN
        compared = any(change.compared for change in self.changes)
        return EXIT_BROKEN if is_incomplete(self.results) or not compared else 0


def broken_cells(results: Results) -> list[Cell]:
    return [cell for cell in results.cells if cell.outcome == "broken"]


def is_incomplete(results: Results) -> bool:
    return bool(results.pending or broken_cells(results))


def measured_nothing(results: Results) -> bool:
    return not any(cell.outcome in VERDICTS or cell.outcome == "compiled" for cell in results.cells)


def check(
    run: Report,
    baseline: Report,
    waivers: Sequence[Waiver],
    reruns: Reruns,
    max_slowdown: float | None = None,
) -> Gate:
    old, new = sides_of(baseline), sides_of(run)
    passes = tuple(cell for cell in baseline.results.cells if cell.outcome == "pass")
    with_passes = {cell.build for cell in passes}
    comparisons: list[Comparison] = []
    used: set[Waiver] = set()
    unchecked = []
    for name, side in new.items():
        own = [_rerun(_waived(one, waivers, used), reruns) for one in _comparisons(side, old.values())]
        if name in with_passes and gate_rules.went_unchecked([c for one in own for c in one.changes]):
            unchecked.append(name)
        comparisons += own
    slowdown = hold_to_limit(comparisons, max_slowdown, waivers) if max_slowdown else None
    used.update(waiver for _, waiver in (slowdown.waived if slowdown else ()))
    return Gate(
        comparisons=tuple(comparisons),
        results=run.results,
        unused_waivers=tuple(waiver for waiver in waivers if waiver not in used),
        new_builds=tuple(name for name in new if name not in old),
        missing_builds=tuple(name for name in old if name not in new),
        unchecked_builds=tuple(unchecked),
        baseline_passes=passes,
        slowdown=slowdown,
    )


def _comparisons(side: Side, baseline: Iterable[Side]) -> list[Comparison]:
    """A build's changes, grouped by the build of the baseline that each cell was set against."""
    candidates = _nearest_first(side.build, baseline)
    if not candidates:
        return []
    edited = edited_cases(candidates[0], side)
    groups: defaultdict[str, list[Change]] = defaultdict(list)
    for frontend, cell in _cells_by_frontend(side):
        case, lane = side.cases[cell.case], Pairing(frontend, cell.frontend, cell.target)
        reference = gate_rules.reference_for(cell, frontend, case, candidates)
        if (reference is None or reference.lacks(frontend)) and side.lacks(frontend):
            continue
        old = reference.cells.get((cell.case, frontend, cell.target)) if reference else None
        kind: Kind = "unmeasured" if cell.case in candidates[0].cases else "new-case"
        if old:
            kind = gate_rules.kind_of(case, old, cell, cell.case in edited)
        detail = _other_cause(cell, cell.case in edited) if kind == "regression" else ""
        groups[(reference or candidates[0]).build.id].append(
            Change(kind, case, lane, old, cell, None, detail)
        )
    return [
        Comparison(one, side, tuple(groups[one.build.id])) for one in candidates if one.build.id in groups
    ]


def _cells_by_frontend(side: Side) -> Iterator[tuple[Frontend, Cell]]:
    """Each cell with the frontend that it answers for. Where Relay is gone, Relax answers for it too."""
    has_no_relay = side.lacks("relay")
    for (case, frontend, target), cell in side.cells.items():
        if has_no_relay and frontend == "relax":
            yield "relay", cell
        if not (has_no_relay and frontend == "relay" and (case, "relax", target) in side.cells):
            yield frontend, cell


def _other_cause(cell: Cell, edited: bool) -> str:
    """What a reader should know before blaming TVM. It excuses nothing."""
    causes = ["The case has changed since the baseline."] if edited else []
    if cell.caveat:
        causes.append(f"A known fault of this build explains it: {cell.caveat}")
    return " ".join(causes)


def _waived(comparison: Comparison, waivers: Sequence[Waiver], used: set[Waiver]) -> Comparison:
    """Marks the regressions that a waiver covers, and adds those waivers to `used`."""

    def settle(change: Change) -> Change:
        if change.kind != "regression":
            return change
        matching = [waiver for waiver in waivers if waiver.covers(change, comparison.new.build)]
        if not matching:
            return change
        used.update(matching)
        return change._replace(kind="waived", detail=matching[0].reason, link=matching[0].link)

    return comparison._replace(changes=tuple(map(settle, comparison.changes)))


def _rerun(comparison: Comparison, reruns: Reruns) -> Comparison:
    """Reruns the new side of each regression. The baseline is not rerun: that could excuse nothing."""
    repeats = rerun_side(comparison, comparison.of_kind("regression"), "new", reruns)

    def settle(change: Change) -> Change:
        if change.kind != "regression":
            return change
        new = change.cells[1]
        cells, obstacle = repeats[new.key]
        if better := next((cell for cell in cells if gate_rules.excuses(change, cell)), None):
            detail = f"{new.outcome} was recorded, and a rerun gave {better.outcome}."
            return change._replace(kind="flaky", detail=detail)
        if any(gate_rules.fails_the_gate(change.case, change.cells[0], cell) for cell in cells):
            return change._replace(confirmation="confirmed")
        why = f"A rerun here gave {cells[0].outcome}." if cells else f"It was not rerun: {obstacle}."
        return change._replace(confirmation="unconfirmed", detail=f"{change.detail} {why}".strip())

    return comparison._replace(changes=tuple(map(settle, comparison.changes)))


def _nearest_first(build: BuildInfo, baseline: Iterable[Side]) -> list[Side]:
    """The build of the same id, then those of the same or an earlier release, upstream's before others."""
    limit = _version(build)
    candidates = (
        side
        for side in baseline
        if side.build.id == build.id or limit is None or (_version(side.build) or limit) <= limit
    )
    return sorted(
        candidates,
        key=lambda side: (
            side.build.id == build.id,
            _version(side.build) or Version("0"),
            not is_third_party(side.build),
            side.build.measured or "",
        ),
        reverse=True,
    )


def _version(build: BuildInfo) -> Version | None:
    candidate = re.fullmatch(r"\d+(?:\.\d+)+rc\d+", build.id)
    release = candidate[0] if candidate else version_of(build)
    return Version(release) if release else None
