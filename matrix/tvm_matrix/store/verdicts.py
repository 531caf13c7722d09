"""The verdicts of a matrix in a database, so that a command reads only the cells that it asks for."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import groupby, product
from typing import TypeAlias

from pydantic_core import from_json, to_json

from tvm_matrix.model import OUTCOMES, Brief, BuildInfo, CaseInfo, Cell, ColumnKey, Frozen, Outcome, Results
from tvm_matrix.store.database import Texts, temporary_database

# A cell's text is its JSON without the case and the seconds, which leaves what many cells share.
_SCHEMA = f"""
    {Texts.SCHEMA}
    CREATE TABLE header (json TEXT NOT NULL);
    CREATE TABLE cases (number INTEGER PRIMARY KEY, json TEXT NOT NULL, expectation TEXT);
    CREATE TABLE cells (
        "case" INTEGER, "column" INTEGER, brief INTEGER NOT NULL, text INTEGER NOT NULL, seconds BLOB,
        PRIMARY KEY ("case", "column")
    ) WITHOUT ROWID;
"""
_INDEX = 'CREATE INDEX by_column ON cells ("column", "case", brief)'
_SELECT = 'SELECT "case", "column", text, seconds FROM cells'
_OWN_FIELDS = {"case", "seconds"}
# A brief is stored as its place in this list. A new field varies slowest, so that stored places stay true.
_BRIEFS = [
    Brief._make((*one, unspecified))
    for unspecified in (False, True)
    for one in product(OUTCOMES, (None, 0, 1, 2, 3, 4), *[(False, True)] * 5)
]
_BRIEF_CODES = {brief: code for code, brief in enumerate(_BRIEFS)}

# A cell without its case and its seconds, which many cases may share, and then those seconds.
SharedCell: TypeAlias = tuple[Cell, dict[str, float]]


class Header(Frozen):
    """What results.json says besides its cases and cells, and how many cells have each outcome."""

    # Oldest release first.
    builds: tuple[BuildInfo, ...]
    shard: str | None = None
    pending: int = 0
    judge: str | None = None
    columns: tuple[tuple[ColumnKey, dict[Outcome, int]], ...] = ()


class Verdicts:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.header = Header.model_validate_json(connection.execute("SELECT json FROM header").fetchone()[0])
        self.builds = {build.id: build for build in self.header.builds}
        self._columns = [column for column, _ in self.header.columns]
        self._column_numbers = {column: number for number, column in enumerate(self._columns)}
        places = {name: place for place, name in enumerate(self.builds)}
        # The columns stand as in results.json, each with its count of every outcome.
        self.counts: dict[ColumnKey, Counter[Outcome]] = {
            column: Counter(counts)
            for column, counts in sorted(
                self.header.columns,
                key=lambda pair: (places[pair[0].build], pair[0].frontend != "relay", pair[0].target),
            )
        }
        ranks = {column: rank for rank, column in enumerate(self.counts)}
        self._ranks = [ranks[column] for column in self._columns]
        self._template: Callable[[int], Cell] = lru_cache(maxsize=2000)(self._read_template)

    def __len__(self) -> int:
        return sum(counts.total() for counts in self.counts.values())

    def total(self, *outcomes: Outcome) -> int:
        return sum(counts[outcome] for counts in self.counts.values() for outcome in outcomes)

    @cached_property
    def cases(self) -> dict[str, CaseInfo]:
        """The cases that have a cell, in the order of their ids."""
        found = self.connection.execute("SELECT json FROM cases ORDER BY number")
        return {case.id: case for case in (CaseInfo.model_validate_json(text) for (text,) in found)}

    @cached_property
    def expectation_digests(self) -> dict[str, str | None]:
        found = self.connection.execute("SELECT expectation FROM cases ORDER BY number")
        return dict(zip(self.cases, (text for (text,) in found), strict=True))

    def briefs(self, column: ColumnKey) -> dict[str, Brief]:
        """The column's cells in brief, by their cases. This is many times quicker than reading the cells."""
        query = 'SELECT "case", brief FROM cells WHERE "column" = ? ORDER BY "case"'
        found, ids = self.connection.execute(query, (self._column_numbers.get(column),)), self._ids
        return {ids[case]: _BRIEFS[code] for case, code in found}

    def cell(self, case: str, column: ColumnKey) -> Cell | None:
        place = self._case_numbers.get(case), self._column_numbers.get(column)
        found = self.connection.execute(f'{_SELECT} WHERE "case" = ? AND "column" = ?', place).fetchone()
        return self._cell(*found) if found else None

    def row(self, case: str, builds: Collection[str] | None = None) -> list[Cell]:
        """The case's cells, on all builds or on these."""
        found = self.connection.execute(f'{_SELECT} WHERE "case" = ?', (self._case_numbers.get(case),))
        return list(
            self._in_order(one for one in found if builds is None or self._columns[one[1]][0] in builds)
        )

    def shared_row(self, case: str, columns: Iterable[ColumnKey]) -> list[SharedCell | None]:
        """The case's cells in these columns. This is quicker than `row`, because it copies no cell."""
        found = self.connection.execute(f'{_SELECT} WHERE "case" = ?', (self._case_numbers.get(case),))
        stored = {self._columns[column]: (text, seconds) for _, column, text, seconds in found}
        return [
            one and (self._template(one[0]), from_json(one[1]) if one[1] else {})
            for one in map(stored.get, columns)
        ]

    def column(self, column: ColumnKey) -> Iterator[Cell]:
        query = f'{_SELECT} WHERE "column" = ? ORDER BY "case"'
        return (
            self._cell(*found)
            for found in self.connection.execute(query, (self._column_numbers.get(column),))
        )

    def cells(self, wanted: Callable[[Brief], bool] | None = None) -> Iterator[Cell]:
        """All cells, or those whose brief is wanted, in the order of results.json."""
        codes = ",".join(str(code) for brief, code in _BRIEF_CODES.items() if wanted and wanted(brief))
        condition = f"WHERE brief IN ({codes})" if wanted else ""
        found = self.connection.execute(f'{_SELECT} {condition} ORDER BY "case"')
        for _, row in groupby(found, key=lambda one: one[0]):
            yield from self._in_order(row)

    def results(self, cells: Iterable[Cell] | None = None) -> Results:
        """The verdicts in memory: all of them, or only these cells."""
        header = self.header
        return Results(
            format=1,
            builds=header.builds,
            cases=tuple(self.cases.values()),
            cells=tuple(self.cells() if cells is None else cells),
            shard=header.shard,
            pending=header.pending,
            judge=header.judge,
        )

    @cached_property
    def _ids(self) -> list[str]:
        return list(self.cases)

    @cached_property
    def _case_numbers(self) -> dict[str, int]:
        return {case: number for number, case in enumerate(self.cases)}

    def _in_order(self, row: Iterable[tuple[int, int, int, bytes | None]]) -> Iterator[Cell]:
        return (self._cell(*found) for found in sorted(row, key=lambda one: self._ranks[one[1]]))

    def _cell(self, case: int, _: int, text: int, seconds: bytes | None) -> Cell:
        own = {"case": self._ids[case], "seconds": from_json(seconds) if seconds else {}}
        return self._template(text).model_copy(update=own)

    def _read_template(self, number: int) -> Cell:
        (text,) = self.connection.execute("SELECT text FROM texts WHERE number = ?", (number,)).fetchone()
        return Cell.model_validate_json(b'{"case":"",' + text[1:])


class VerdictsWriter:
    """Fills a new database. Cases must come in the order of their ids, each before its cells."""

    def __init__(self) -> None:
        self._connection = temporary_database(_SCHEMA)
        self._texts = Texts(self._connection)
        self._cases: dict[str, int] = {}
        self._columns: dict[tuple[str, ...], tuple[int, Counter[Outcome]]] = {}

    def add_case(self, case: CaseInfo, expectation_digest: str | None) -> None:
        number = self._cases[case.id] = len(self._cases)
        values = number, case.model_dump_json(exclude_defaults=True), expectation_digest
        self._connection.execute("INSERT INTO cases VALUES (?, ?, ?)", values)

    def add_cell(self, cell: Cell) -> None:
        """Raises ValueError for a cell that was added before, or whose case was not."""
        column = cell.build, cell.frontend, cell.target
        if column not in self._columns:
            self._columns[column] = len(self._columns), Counter()
        number, counts = self._columns[column]
        counts[cell.outcome] += 1
        text = self._texts.number_of(
            cell.model_dump_json(exclude=_OWN_FIELDS, exclude_defaults=True).encode()
        )
        seconds = to_json(cell.seconds) if cell.seconds else None
        try:
            values = self._cases[cell.case], number, _BRIEF_CODES[cell.brief], text, seconds
            self._connection.execute("INSERT INTO cells VALUES (?, ?, ?, ?, ?)", values)
        except KeyError:
            raise ValueError(f"the cell {' '.join(cell.key)} has no case") from None
        except sqlite3.IntegrityError:
            raise ValueError(f"the cell {' '.join(cell.key)} appears twice") from None

    def finish(self, header: Header) -> Verdicts:
        """Raises ValueError if the header lacks the build of a cell."""
        for name in {column[0] for column in self._columns} - {build.id for build in header.builds}:
            raise ValueError(f"it has cells of {name}, but no such build")
        columns = [(column, counts) for column, (_, counts) in self._columns.items()]
        whole = Header.model_validate(dict(header) | {"columns": columns})
        self._connection.execute("INSERT INTO header VALUES (?)", (whole.model_dump_json(),))
        self._connection.execute(_INDEX)
        self._connection.commit()
        return Verdicts(self._connection)
