"""The observations of a matrix in a database, from which logs and tensors are read a row at a time."""

import sqlite3
from collections.abc import Collection, Iterator

from tvm_matrix.model import CaseInfo, Cell, ColumnKey, Entry, Row
from tvm_matrix.store.database import Texts, temporary_database

# A cell with no text is pending, unless it has a final verdict.
_SCHEMA = f"""
    {Texts.SCHEMA}
    CREATE TABLE cases (id TEXT PRIMARY KEY, json TEXT NOT NULL, expectation BLOB);
    CREATE TABLE cells (
        "case" TEXT, build TEXT, frontend TEXT, target TEXT, text INTEGER, final TEXT,
        PRIMARY KEY ("case", build, frontend, target)
    ) WITHOUT ROWID;
"""
_CELLS_OF_A_CASE = """
    SELECT build, frontend, target, texts.text, final FROM cells LEFT JOIN texts ON texts.number = cells.text
    WHERE "case" = ?
"""


class Observations:
    """Takes cases and cells in any order, and gives them back in rows."""

    def __init__(self, connection: sqlite3.Connection | None = None) -> None:
        self.connection = connection or temporary_database(_SCHEMA)
        self._texts = Texts(self.connection)

    def add_case(self, case: CaseInfo, expected: bytes | None) -> None:
        values = case.id, case.model_dump_json(exclude_defaults=True), expected
        self.connection.execute("INSERT OR REPLACE INTO cases VALUES (?, ?, ?)", values)

    def add_cell(self, case: str, column: ColumnKey, entry: Entry) -> None:
        """A pending cell never takes the place of one that was observed."""
        final = entry.cell.model_dump_json(exclude_defaults=True) if entry.final and entry.cell else None
        text = self._texts.number_of(entry.stored) if entry.stored else None
        verb = "REPLACE" if text or final else "IGNORE"
        self.connection.execute(
            f"INSERT OR {verb} INTO cells VALUES (?, ?, ?, ?, ?, ?)", (case, *column, text, final)
        )

    def case_ids(self) -> list[str]:
        return [case for (case,) in self.connection.execute("SELECT id FROM cases ORDER BY id")]

    def rows(self) -> Iterator[Row]:
        return filter(None, map(self.row, self.case_ids()))

    def expected(self, case: str) -> bytes | None:
        found = self.connection.execute("SELECT expectation FROM cases WHERE id = ?", (case,)).fetchone()
        return found[0] if found else None

    def texts(self, case: str) -> dict[tuple[str, ...], bytes | None]:
        """The case's observations as JSON, by their builds, frontends and targets."""
        return {found[:3]: found[3] for found in self.connection.execute(_CELLS_OF_A_CASE, (case,))}

    def row(self, case: str, builds: Collection[str] | None = None) -> Row | None:
        """The case with its cells on all builds or on these. Only final verdicts are among them."""
        found = self.connection.execute(
            "SELECT json, expectation FROM cases WHERE id = ?", (case,)
        ).fetchone()
        if found is None:
            return None
        condition = "" if builds is None else f"AND build IN ({','.join('?' * len(builds))})"
        cells = self.connection.execute(f"{_CELLS_OF_A_CASE} {condition}", (case, *(builds or ())))
        entries = {
            ColumnKey(build, frontend, target): Entry(
                final and Cell.model_validate_json(final), text, bool(final)
            )
            for build, frontend, target, text, final in cells
        }
        return Row(CaseInfo.model_validate_json(found[0]), found[1], entries)
