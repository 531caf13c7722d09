"""Holds a run to its baseline, by the rules in gate_rules.py."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from packaging.version import Version

from tvm_matrix.catalog.builds import version_of
from tvm_matrix.comparing import gate_rules
from tvm_matrix.comparing.changes import Change, Counted, Kind, Pairing
from tvm_matrix.comparing.comparison import Comparison, Pair
from tvm_matrix.comparing.reruns import Reruns, rerun_side
from tvm_matrix.comparing.sides import Side, edited_cases, is_third_party, sides_of
from tvm_matrix.comparing.slowdown_limit import SlowdownLimit, hold_to_limit
from tvm_matrix.comparing.waivers import Waiver
from tvm_matrix.errors import EXIT_BROKEN, EXIT_REGRESSION
from tvm_matrix.model import VERDICTS, Brief, BuildInfo, Cell, Lane
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.store.verdicts import Verdicts

# The cases whose passes were checked, for each build and lane of the baseline.
_Checked: TypeAlias = defaultdict[tuple[str, Lane], set[str]]


class Gate(NamedTuple):
    # A build of the run has several if the baseline's own column does not cover it.
    comparisons: tuple[Comparison, ...]
    run: Verdicts
    baseline: Verdicts
    unused_waivers: tuple[Waiver, ...]
    # For each build of the baseline, how many of its passes no cell of the run was set against.
    unchecked: Counter[str]
    # Builds of the run on which the baseline has passes, and none of those was checked.
    unchecked_builds: tuple[str, ...]
    slowdown: SlowdownLimit | None

    @property
    def changes(self) -> list[Change]:
        return [change for comparison in self.comparisons for change in comparison.changes]

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.kind == "regression"]

    @property
    def status(self) -> int:
        if self.regressions or (self.slowdown and self.slowdown.exceeded):
            return EXIT_REGRESSION
        if self.unchecked_builds or (self.slowdown and not self.slowdown.checked):
            return EXIT_BROKEN
        compared = any(comparison.compared for comparison in self.comparisons)
        return EXIT_BROKEN if is_incomplete(self.run) or not compared else 0


def is_incomplete(verdicts: Verdicts) -> bool:
    return bool(verdicts.header.pending or verdicts.total("broken"))


def measured_nothing(verdicts: Verdicts) -> bool:
    return not verdicts.total(*VERDICTS, "compiled")


def check(
    run: Matrix,
    baseline: Matrix,
    waivers: Sequence[Waiver],
    reruns: Reruns,
    max_slowdown: float | None = None,
) -> Gate:
    old, edited = sides_of(baseline), edited_cases(baseline, run)
    passes = Counter[str]()
    for column, counts in baseline.verdicts.counts.items():
        passes[column.build] += counts["pass"]
    comparisons: list[Comparison] = []
    checked: _Checked = defaultdict(set)
    used: set[Waiver] = set()
    unchecked_builds = []
    for name, side in sides_of(run).items():
        own = _comparisons(side, _nearest_first(side.build, old.values()), edited, checked)
        if passes[name] and gate_rules.went_unchecked([counted for one in own for counted in one.counts]):
            unchecked_builds.append(name)
        comparisons += (_rerun(_waived(one, waivers, used), reruns) for one in own)
    for (name, _), cases in checked.items():
        passes[name] -= len(cases)
    slowdown = hold_to_limit(comparisons, max_slowdown, waivers) if max_slowdown else None
    used.update(waiver for _, waiver in (slowdown.waived if slowdown else ()))
    return Gate(
        comparisons=tuple(comparisons),
        run=run.verdicts,
        baseline=baseline.verdicts,
        unused_waivers=tuple(waiver for waiver in waivers if waiver not in used),
        unchecked=+passes,
        unchecked_builds=tuple(unchecked_builds),
        slowdown=slowdown,
    )


def _comparisons(
    side: Side, candidates: Sequence[Side], edited: set[str], checked: _Checked
) -> list[Comparison]:
    """A build's changes, grouped by the build of the baseline that each cell was set against."""
    changes: defaultdict[Side, list[Change]] = defaultdict(list)
    quiet: defaultdict[Side, Counter[Counted]] = defaultdict(Counter)
    for kind, pair in _pairs(side, candidates, edited):
        counted = pair.counted(kind)
        if counted.old == "pass" and counted.compared:
            checked[pair.old_side.build.id, pair.lane.old_lane].add(pair.case.id)
        if pair.is_quiet(kind):
            quiet[pair.old_side][counted] += 1
            continue
        change = pair.change(kind)
        detail = _other_cause(change.cells[1], pair.case.id in edited) if kind == "regression" else ""
        changes[pair.old_side].append(change._replace(detail=detail))

    def pairs_with(reference: Side) -> Iterator[tuple[Kind, Pair]]:
        return (found for found in _pairs(side, candidates, edited) if found[1].old_side is reference)

    return [
        Comparison(one, side, tuple(changes[one]), quiet[one], partial(pairs_with, one))
        for one in candidates
        if one in changes or one in quiet
    ]


def _pairs(side: Side, candidates: Sequence[Side], edited: set[str]) -> Iterator[tuple[Kind, Pair]]:
    """Each cell of the build with its reference, or with nothing if no build of the baseline measured it."""
    for lane, cells in _cells_by_pairing(side) if candidates else ():
        briefs_of = cache(partial(Side.briefs, lane=lane.old_lane))
        for name, new in cells.items():
            case = side.cases[name]
            pair = gate_rules.reference_among(
                Pair(case, lane, briefs_of(one).get(name), new, one, side) for one in candidates
            )
            if not (side.lacks(lane.old) and (pair is None or pair.old_side.lacks(lane.old))):
                pair = pair or Pair(case, lane, None, new, candidates[0], side)
                yield gate_rules.kind_of(pair, name in edited), pair


def _cells_by_pairing(side: Side) -> Iterator[tuple[Pairing, dict[str, Brief]]]:
    """The build's cells in each lane. Where Relay is gone, a case's Relax cell also answers for Relay."""
    for frontend, target in side.lanes:
        cells = side.briefs(Lane(frontend, target))
        if side.lacks("relay") and frontend == "relax":
            yield Pairing("relay", "relax", target), cells
        elif side.lacks("relay"):
            on_relax = side.briefs(Lane("relax", target))
            cells = {name: brief for name, brief in cells.items() if name not in on_relax}
        yield Pairing(frontend, frontend, target), cells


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
        old, new = change.cells
        cells, obstacle = repeats[new.key]
        if better := next(
            (cell for cell in cells if gate_rules.excuses(change.case, old.brief, cell.brief)), None
        ):
            detail = f"{new.outcome} was recorded, and a rerun gave {better.outcome}."
            return change._replace(kind="flaky", detail=detail)
        if any(gate_rules.fails_the_gate(change.case, old.brief, cell.brief) for cell in cells):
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
