"""Decides whether a run is worse than its baseline, and makes a run the next baseline."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from tvm_matrix.comparing.changes import Change
from tvm_matrix.comparing.comparison import Comparison, Side, compare, is_third_party, sides_of, version_of
from tvm_matrix.comparing.confirm import Reruns, confirm
from tvm_matrix.comparing.slowdown_limit import SlowdownLimit, hold_to_limit
from tvm_matrix.comparing.waivers import Waiver
from tvm_matrix.errors import EXIT_BROKEN, EXIT_REGRESSION
from tvm_matrix.model import VERDICTS, BuildInfo, Cell, CellKey, Record, Report, Results, strength
from tvm_matrix.results.overlay import overlay


class Gate(NamedTuple):
    # A build of the run has several if the baseline's own column does not cover it.
    comparisons: tuple[Comparison, ...]
    results: Results
    unused_waivers: tuple[Waiver, ...]
    # Builds that only the run, or only the baseline, has.
    new_builds: tuple[str, ...]
    missing_builds: tuple[str, ...]
    baseline_passes: tuple[Cell, ...] = ()
    slowdown: SlowdownLimit | None = None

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
        if self.slowdown and not self.slowdown.checked:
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
    comparisons = []
    used = set()
    for comparison in (each for side in new.values() for each in _against(side, old.values())):
        changes = []
        for change in comparison.changes:
            # Release notes list these apart. To whoever depends on the case, it broke all the same.
            if change.kind == "removed":
                change = change._replace(kind="regression")
            matching = (waiver for waiver in waivers if waiver.covers(change, comparison.new.build))
            if change.kind == "regression" and (waiver := next(matching, None)):
                used.add(waiver)
                change = change._replace(kind="waived", detail=waiver.reason, link=waiver.link)
            changes.append(change)
        comparisons.append(confirm(comparison._replace(changes=tuple(changes)), reruns))
    slowdown = hold_to_limit(comparisons, max_slowdown, waivers) if max_slowdown else None
    used.update(waiver for _, waiver in (slowdown.waived if slowdown else ()))
    return Gate(
        slowdown=slowdown,
        comparisons=tuple(comparisons),
        results=run.results,
        unused_waivers=tuple(waiver for waiver in waivers if waiver not in used),
        new_builds=tuple(name for name in new if name not in old),
        missing_builds=tuple(name for name in old if name not in new),
        baseline_passes=tuple(cell for cell in baseline.results.cells if cell.outcome == "pass"),
    )


def _against(side: Side, baseline: Iterable[Side]) -> Iterator[Comparison]:
    """Sets each cell against the nearest build of the baseline that measured it as far.

    Cell by cell, so that a release which first came in a narrow run, or without a GPU, is still gated whole.
    """
    open_cells = {cell.key for cell in side.cells.values() if strength(cell.outcome) >= strength("compiled")}
    comparisons: list[Comparison] = []
    settled: dict[CellKey, int] = {}
    for reference in _nearest_first(side.build, baseline):
        if comparisons and not any(key.case in reference.cases for key in open_cells):
            continue
        whole = compare(reference, side)
        changes = [
            change
            for change in whole.changes
            if not comparisons or (change.new and change.new.key in open_cells and not _wants_more(change))
        ]
        settled |= {
            change.new.key: len(comparisons) for change in changes if change.new and not _wants_more(change)
        }
        open_cells -= settled.keys()
        if changes or not comparisons:
            comparisons.append(whole._replace(changes=tuple(changes)))
    for index, comparison in enumerate(comparisons):
        own = (each for each in comparison.changes if not each.new or settled.get(each.new.key, 0) == index)
        yield comparison._replace(changes=tuple(own))


def _wants_more(change: Change) -> bool:
    """Whether the older side lacks the cell, or did not get as far with it."""
    old, new = change.old, change.new
    if change.compared or change.kind == "changed-case" or new is None:
        return False
    return old is None or old.has_reason("old-package") or strength(old.outcome) < strength(new.outcome)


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


def next_baseline(run: Record, baseline: Record) -> Record:
    """The run, with what the baseline knew of cells that it did not run: a narrow run narrows no gate."""
    return overlay(baseline, run, keep_other_installs=True)
