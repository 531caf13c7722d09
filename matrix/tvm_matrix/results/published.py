"""The published results that come with the package: their verdicts, and the logs that a page shows.

Both are databases, which `python -m tvm_matrix.output.published` makes from the archive in the repository.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import zstandard

from tvm_matrix.catalog.builds import canonical_id
from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.files import CHECKOUT, PACKAGE, digest
from tvm_matrix.model import Record, Row, rows_of
from tvm_matrix.results.matrix import Matrix, matrix_from
from tvm_matrix.results.overlay import has_changed
from tvm_matrix.store.database import cached_database, keep_database
from tvm_matrix.store.observations import Observations
from tvm_matrix.store.verdicts import Verdicts

_IN_WHEEL = PACKAGE / "data" / "published"
PUBLISHED = _IN_WHEEL if _IN_WHEEL.is_dir() else CHECKOUT / "reports" / "published"
VERDICTS_FILE, LOGS_FILE = PUBLISHED / "verdicts.sqlite.zst", PUBLISHED / "logs.sqlite.zst"


@cache
def published() -> Matrix:
    """Its verdicts are final, because the outputs behind them stay in the repository."""
    return Matrix(Verdicts(_unpacked(VERDICTS_FILE)), lambda: Observations(_unpacked(LOGS_FILE)))


def published_digest() -> str:
    return digest(VERDICTS_FILE.read_bytes(), LOGS_FILE.read_bytes())


def choose_recorded(terms: Sequence[str]) -> list[str]:
    """The recorded builds that ids, or `all`, name."""
    known = list(published().builds) if terms else []
    if "all" in map(str.lower, terms):
        return known
    names = [canonical_id(term) for term in terms]
    for name in names:
        if name not in known:
            raise BadInput(f"There are no recorded results for '{name}'. {suggest(name, known)}")
    return names


def with_recorded(record: Record, ids: Sequence[str]) -> Matrix:
    """The record's matrix, with the published columns of those of `ids` that it has not measured itself.

    The columns have only the record's cases and lanes, and no cell of a case that has changed since.
    """
    wanted = {name for name in ids if name not in record.builds or record.builds[name].status == "not-run"}
    lanes = {key.lane for key in record.observations}

    def rows() -> Iterator[Row]:
        for row in rows_of(record):
            # What the record has of these builds only says that they could not be had.
            entries = {column: entry for column, entry in row.entries.items() if column.build not in wanted}
            then = published().row(row.case.id, wanted) if wanted and row.expected else None
            if then and not has_changed(then.case, row.case):
                entries |= {
                    key: entry for key, entry in then.entries.items() if not lanes or key.lane in lanes
                }
            yield row._replace(entries=entries)

    return matrix_from(
        record.builds | {name: published().builds[name] for name in wanted}, rows(), record.shard
    )


def _unpacked(file: Path) -> sqlite3.Connection:
    """Opens a compressed database from the cache, or in memory if the cache cannot be written."""
    data = file.read_bytes()
    version = digest(data)
    if connection := cached_database(file.name, version):
        return connection
    content = zstandard.decompress(data)
    keep_database(file.name, version, lambda path: path.write_bytes(content))
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.deserialize(content)
    return connection
