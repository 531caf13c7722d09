"""Lays results out as cases by columns."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.comparing.grid_causes import GridCause, grid_causes
from tvm_matrix.judge.speed import has_a_speed
from tvm_matrix.model import (
    FAILURES,
    FRONTENDS,
    HOST_TARGET,
    LANES,
    TARGET_INFO,
    VERDICTS,
    BuildInfo,
    CaseInfo,
    Cell,
    ColumnKey,
    Lane,
    Outcome,
    Timing,
)
from tvm_matrix.render.site import words
from tvm_matrix.store.verdicts import SharedCell, Verdicts

_CELLS_PER_CHUNK = 2000
Chunk: TypeAlias = list[tuple[CaseInfo, list[SharedCell | None]]]


class Column(NamedTuple):
    lane: Lane
    build: BuildInfo


class Look(NamedTuple):
    """What the table needs of a cell. Cells that look alike share one, so each costs only a reference."""

    outcome: Outcome
    grade: int | None
    marks: int
    message: str
    cause: str
    stage: str | None
    has_mismatch: bool

    def has(self, marks: int) -> bool:
        return bool(self.marks & marks)


class Table(NamedTuple):
    builds: list[BuildInfo]
    cases: list[CaseInfo]
    columns: list[Column]
    # Each lane's places among the columns.
    lanes: dict[Lane, list[int]]
    # One for each case. None stands where the run had no such cell.
    rows: list[list[Look | None]]
    rows_per_chunk: int
    # The timings that have a speed, by row and then by column.
    timings: dict[int, dict[int, Timing]]
    # False for a column with no card, in which only failures and refusals could reach a verdict.
    executes: list[bool]
    # The row and the two columns in which a card and the simulator reached different verdicts.
    disagreements: list[tuple[int, int, int]]
    # The causes of the failures in grids, by the `cause` of their looks.
    grid_causes: dict[str, GridCause]

    def is_shadowed(self, build: BuildInfo) -> bool:
        """Whether this is a third party's build of a release whose upstream build is here too."""
        known = catalog().get(build.id)
        release = known.release if known else build.release
        upstream = any(other.id == release and other.status == "ready" for other in self.builds)
        return build.kind == "third-party" and upstream


def tabulate(verdicts: Verdicts, on_chunk: Callable[[int, Chunk], None]) -> Table:
    """Reads each cell once. `on_chunk` sees the whole cells, a few rows at a time, before they are let go."""
    builds = [_with_known_maker(build) for build in verdicts.builds.values()]
    shown = {build.id: _shown_lanes(build, verdicts) for build in builds}
    columns = [Column(lane, build) for lane in LANES for build in builds if lane in shown[build.id]]
    keys = [ColumnKey(build.id, *lane) for lane, build in columns]
    lanes = {lane: list(same) for lane, same in groupby(range(len(keys)), lambda place: keys[place].lane)}
    cases, size = list(verdicts.cases.values()), max(1, _CELLS_PER_CHUNK // max(1, len(columns)))
    causes, cause_keys = grid_causes(verdicts)
    table = Table(builds, cases, columns, lanes, [], size, defaultdict(dict), [], [], causes)
    looks: dict[Look, Look] = {}
    for start in range(0, len(cases), size):
        chunk = [(case, verdicts.shared_row(case.id, keys)) for case in cases[start : start + size]]
        on_chunk(start // size, chunk)
        for row, (case, cells) in enumerate(chunk, start):
            own = (
                one and _look(one[0], cause_keys.get((case.id, key)))
                for one, key in zip(cells, keys, strict=True)
            )
            table.rows.append([look and looks.setdefault(look, look) for look in own])
            for place, one in enumerate(cells):
                if one and one[0].timing and has_a_speed(one[0]):
                    table.timings[row][place] = one[0].timing
    table.executes.extend(_executes(table, place) for place in range(len(columns)))
    table.disagreements.extend(_disagreements(table, keys))
    for row, *places in table.disagreements:
        for place in places:
            if found := table.rows[row][place]:
                table.rows[row][place] = found._replace(marks=found.marks | words.DISAGREEMENT)
    return table


def _look(cell: Cell, grid_cause: str | None) -> Look:
    cause = ""
    if cell.outcome in FAILURES:
        cause = grid_cause or cell.signature or f"{cell.outcome} at {cell.stage or 'an unknown stage'}"
    marks, has_mismatch = words.marks(cell), cell.mismatch is not None
    return Look(cell.outcome, cell.grade, marks, cell.message, cause, cell.stage, has_mismatch)


def _executes(table: Table, place: int) -> bool:
    lane, build = table.columns[place]
    if build.gpu or not TARGET_INFO[lane.target].uses_card:
        return True
    # A bare results.json does not name its card.
    valid = (row[place] for case, row in zip(table.cases, table.rows, strict=True) if not case.invalid)
    return any(cell and cell.outcome == "pass" for cell in valid)


def _disagreements(table: Table, keys: list[ColumnKey]) -> Iterator[tuple[int, int, int]]:
    for place, key in enumerate(keys):
        real = key._replace(target=TARGET_INFO[key.target].simulates or key.target)
        if real != key and real in keys and table.executes[card := keys.index(real)]:
            for number, row in enumerate(table.rows):
                if len({cell.outcome for cell in (row[card], row[place]) if cell} & VERDICTS) == 2:
                    yield number, card, place


def _shown_lanes(build: BuildInfo, verdicts: Verdicts) -> list[Lane]:
    """A frontend that the release lacks gets no column, unless the build would then have none."""
    outcomes = {lane: set(verdicts.counts.get(ColumnKey(build.id, *lane), ())) for lane in LANES}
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
