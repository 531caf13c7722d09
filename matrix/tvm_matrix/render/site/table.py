"""Lays results out as cases by columns."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.model import (
    FRONTENDS,
    HOST_TARGET,
    LANES,
    TARGET_INFO,
    VERDICTS,
    BuildInfo,
    CaseInfo,
    Cell,
    Frontend,
    Lane,
    Outcome,
    Results,
    Target,
)


class Column(NamedTuple):
    lane: Lane
    build: BuildInfo


class Table(NamedTuple):
    builds: list[BuildInfo]
    cases: tuple[CaseInfo, ...]
    columns: list[Column]
    # Each lane's places among the columns.
    lanes: dict[Lane, list[int]]
    # One for each case. None stands where the run had no such cell.
    rows: list[list[Cell | None]]

    @property
    def all_recorded(self) -> bool:
        return all(build.recorded for build in self.builds)

    def is_shadowed(self, build: BuildInfo) -> bool:
        """A third party's build of a release of which upstream's own is here too."""
        known = catalog().get(build.id)
        release = known.release if known else build.release
        upstream = any(other.id == release and other.status == "ready" for other in self.builds)
        return build.kind == "third-party" and upstream

    def executes(self, place: int) -> bool:
        """False for a column with no card, in which only failures and refusals could reach a verdict."""
        lane, build = self.columns[place]
        if build.gpu or not TARGET_INFO[lane.target].uses_card:
            return True
        # A bare results.json does not name its card.
        valid = (row[place] for case, row in zip(self.cases, self.rows, strict=True) if not case.invalid)
        return any(cell and cell.outcome == "pass" for cell in valid)

    def disagreements(self) -> Iterator[tuple[int, tuple[int, int]]]:
        """The rows on which a card and the simulator reached different verdicts, with their two columns."""
        places = {(*lane, build.id): place for place, (lane, build) in enumerate(self.columns)}
        for place, (lane, build) in enumerate(self.columns):
            real = TARGET_INFO[lane.target].simulates
            card = places.get((lane.frontend, real, build.id)) if real else None
            if card is None or not self.executes(card):
                continue
            for number, row in enumerate(self.rows):
                outcomes = {cell.outcome for cell in (row[card], row[place]) if cell}
                if len(outcomes & VERDICTS) == 2:
                    yield number, (card, place)


def tabulate(results: Results) -> Table:
    builds = [_with_known_maker(build) for build in results.builds]
    outcomes: defaultdict[tuple[str, Frontend, Target], set[Outcome]] = defaultdict(set)
    for cell in results.cells:
        outcomes[cell.build, cell.frontend, cell.target].add(cell.outcome)
    shown = {
        build.id: _shown_lanes(build, {lane: outcomes[build.id, *lane] for lane in LANES}) for build in builds
    }
    columns = [Column(lane, build) for lane in LANES for build in builds if lane in shown[build.id]]
    places = {(build.id, *lane): place for place, (lane, build) in enumerate(columns)}
    rows: dict[str, list[Cell | None]] = {case.id: [None] * len(columns) for case in results.cases}
    for cell in results.cells:
        if (place := places.get((cell.build, cell.frontend, cell.target))) is not None:
            rows[cell.case][place] = cell
    lanes = groupby(range(len(columns)), key=lambda place: columns[place].lane)
    return Table(
        builds,
        results.cases,
        columns,
        {lane: list(members) for lane, members in lanes},
        [rows[case.id] for case in results.cases],
    )


def _shown_lanes(build: BuildInfo, outcomes: dict[Lane, set[Outcome]]) -> list[Lane]:
    """A frontend that the release lacks gets no column, unless the build would then have none."""
    planned = [lane for lane in LANES if outcomes[lane]]
    useful = [lane for lane in planned if outcomes[lane] != {"n/a"} or lane.frontend in build.frontends]
    if not planned and build.status != "ready":
        return [Lane(frontend, HOST_TARGET) for frontend in build.frontends or FRONTENDS]
    return useful or planned


def _with_known_maker(build: BuildInfo) -> BuildInfo:
    """A bare results.json gives only the id, and a fork must still not pass for upstream."""
    if build.kind == "user" and not build.origin:
        known = catalog().get(build.id)
        if known and known.kind == "third-party":
            return build.model_copy(update={"kind": known.kind, "origin": known.origin})
    return build
