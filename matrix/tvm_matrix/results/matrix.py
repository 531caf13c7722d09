"""A matrix: verdicts that are queried, with the observations behind them read on demand."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

from tvm_matrix.catalog.builds import release_order
from tvm_matrix.files import digest
from tvm_matrix.judge.rules_digest import rules_digest
from tvm_matrix.model import (
    BuildInfo,
    CellKey,
    ColumnKey,
    Entry,
    Expectation,
    Observation,
    Record,
    Row,
    as_json,
    rows_of,
)
from tvm_matrix.store.limits import fits
from tvm_matrix.store.observations import Observations
from tvm_matrix.store.verdicts import Header, Verdicts, VerdictsWriter


class Matrix:
    def __init__(self, verdicts: Verdicts, observations: Callable[[], Observations] | None = None) -> None:
        """`observations` is called when they are first needed. Without it, there are only verdicts."""
        self.verdicts, self.builds = verdicts, verdicts.builds
        self._load_observations = observations

    @property
    def has_observations(self) -> bool:
        return self._load_observations is not None

    @cached_property
    def _observations(self) -> Observations | None:
        return self._load_observations() if self._load_observations else None

    def expectation(self, case: str) -> Expectation | None:
        expected = self._observations.expected(case) if self._observations else None
        return Expectation.model_validate_json(expected) if expected else None

    def observation_texts(self, case: str) -> dict[tuple[str, ...], bytes | None]:
        return self._observations.texts(case) if self._observations else {}

    def rows(self, builds: Collection[str] | None = None) -> Iterator[Row]:
        """Every row in the order of the ids, with its cells on all builds or on these."""
        stored = self._observations.case_ids() if self._observations else ()
        rows = (self.row(case, builds) for case in sorted({*stored, *self.verdicts.cases}))
        return (row for row in rows if row)

    def row(self, case: str, builds: Collection[str] | None = None) -> Row | None:
        """Each of its entries has a verdict, unless it is pending in a shard."""
        row = self._observations.row(case, builds) if self._observations else None
        if row is None and case not in self.verdicts.cases:
            return None
        row = row or Row(self.verdicts.cases[case], None, {})
        for cell in self.verdicts.row(case, builds):
            column = ColumnKey(cell.build, cell.frontend, cell.target)
            entry = row.entries.get(column)
            final = entry is None or entry.final or row.expected is None
            row.entries[column] = Entry(cell, entry and entry.stored, final)
        return row


class MatrixWriter:
    """Makes a matrix from rows in the order of their ids, and judges the cells that have no verdict yet."""

    def __init__(self, builds: Mapping[str, BuildInfo], shard: str | None = None) -> None:
        """A `shard` leaves its pending cells out of its verdicts, since other shards are to observe them."""
        self._builds, self._shard, self._pending = builds, shard, 0
        self._verdicts, self._observations = VerdictsWriter(), Observations()
        self._has_observations = self._has_foreign_verdicts = False

    def add(self, row: Row) -> None:
        row = _within_limits(self._judged(row))
        self._observations.add_case(row.case, row.expected)
        self._has_observations |= bool(row.expected) or any(entry.stored for entry in row.entries.values())
        if any(entry.cell for entry in row.entries.values()):
            self._verdicts.add_case(row.case, digest(row.expected) if row.expected else None)
        for column, entry in row.entries.items():
            self._observations.add_cell(row.case.id, column, entry)
            if entry.cell:
                self._verdicts.add_cell(entry.cell)
                self._pending += entry.is_pending
                self._has_foreign_verdicts |= entry.final and not entry.stored

    def finish(self, builds: Mapping[str, BuildInfo] | None = None) -> Matrix:
        """`builds` takes the place of the first ones, where what is known of them depends on the rows."""
        header = Header(
            builds=tuple(sorted((self._builds if builds is None else builds).values(), key=release_order)),
            shard=self._shard,
            pending=self._pending,
            judge=None if self._has_foreign_verdicts else rules_digest(),
        )
        observations = self._observations
        return Matrix(
            self._verdicts.finish(header), (lambda: observations) if self._has_observations else None
        )

    def _judged(self, row: Row) -> Row:
        # This import is late, because a command that only queries verdicts does without the judge and numpy.
        from tvm_matrix.judge.cells import PENDING, judge_cell

        waiting = [
            column
            for column, entry in row.entries.items()
            if entry.cell is None and not (self._shard and entry.is_pending)
        ]
        expectation = (row.expectation if waiting else None) or Expectation()
        for column in waiting:
            entry, key = row.entries[column], CellKey(row.case.id, *column)
            cell = judge_cell(
                key, row.case, expectation, self._builds[key.build], entry.observation or PENDING
            )
            row.entries[column] = entry._replace(cell=cell)
        return row


def matrix_from(builds: Mapping[str, BuildInfo], rows: Iterable[Row], shard: str | None = None) -> Matrix:
    writer = MatrixWriter(builds, shard)
    for row in rows:
        writer.add(row)
    return writer.finish()


def matrix_of(record: Record) -> Matrix:
    return matrix_from(record.builds, rows_of(record), record.shard)


def rows_side_by_side(sources: Iterable[Iterable[Row]]) -> Iterator[dict[int, Row]]:
    """The rows that the sources have for each case, by the number of their source."""

    def numbered(number: int, rows: Iterable[Row]) -> Iterator[tuple[str, int, Row]]:
        return ((row.case.id, number, row) for row in rows)

    merged = heapq.merge(*(numbered(number, rows) for number, rows in enumerate(sources)))
    for _, same in groupby(merged, key=lambda found: found[0]):
        yield {number: row for _, number, row in same}


def carried(entry: Entry, source: tuple[Row, BuildInfo], target: tuple[Row, BuildInfo]) -> Entry:
    """The entry for another row and build. It keeps its verdict if that would be judged the same there."""
    (was, build_was), (now, build_now) = source, target
    same_case = was.expected == now.expected and (was.case is now.case or was.case == now.case)
    if entry.final or (same_case and _as_judged(build_was) == _as_judged(build_now)):
        return entry
    return entry._replace(cell=None)


def _as_judged(build: BuildInfo) -> tuple[object, ...]:
    return build.caveats, build.optimisation, build.names, build.release


def without_tensors(observation: Observation) -> Observation:
    """Keeps the logs of an observation, which a page shows beside a final verdict."""
    kept = ("ending", "stage", "detail", "raised", "stdout", "stderr", "signal", "provenance", "previews")
    simulation = observation.simulation and observation.simulation.model_copy(update={"nudged": None})
    return Observation(**{name: getattr(observation, name) for name in kept}, simulation=simulation)


def _within_limits(row: Row) -> Row:
    """A cell whose outputs or expectation a reader would refuse is stored as its verdict and its logs."""
    if row.expected and not fits(row.expected):
        row = row._replace(expected=None)
    for column, entry in row.entries.items():
        if entry.stored and not entry.final and (row.expected is None or not fits(entry.stored)):
            seen = entry.observation
            logs = as_json(without_tensors(seen)) if seen else b""
            row.entries[column] = Entry(entry.cell, logs if fits(logs) else None, final=True)
    return row
