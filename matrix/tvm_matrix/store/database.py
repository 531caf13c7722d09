"""SQLite databases that hold what is too large for memory. Each can be made again from its source."""

import contextlib
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path

from tvm_matrix.files import cache_folder, digest, draft_of
from tvm_matrix.temporary import remove, removed_if_stopped

FOLDER = "verdicts"
# The cache keeps the databases of this many results folders, the most recently used.
_KEPT = 32
_BLOCK_BYTES = 2**20
# Telling repeated texts apart takes memory, so the table of them starts again at this size.
_REMEMBERED_TEXTS = 20_000


def temporary_database(schema: str) -> sqlite3.Connection:
    """A database in a nameless file, which goes when the process ends in any way."""
    connection = sqlite3.connect("", check_same_thread=False)
    # A merge has two of these open for each part, so each keeps only 4 MB of pages.
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -4000; {schema}")
    return connection


class Texts:
    """Stores a text that many cells share only once, in the table `texts`."""

    SCHEMA = "CREATE TABLE texts (number INTEGER PRIMARY KEY, text BLOB NOT NULL);"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._numbers: dict[bytes, int | None] = {}

    def number_of(self, text: bytes) -> int | None:
        key = hashlib.blake2b(text, digest_size=16).digest()
        if key not in self._numbers:
            if len(self._numbers) == _REMEMBERED_TEXTS:
                self._numbers.clear()
            self._numbers[key] = self._connection.execute(
                "INSERT INTO texts (text) VALUES (?)", (text,)
            ).lastrowid
        return self._numbers[key]


def cached_database(owner: object, version: str) -> sqlite3.Connection | None:
    """The database that was kept for `owner`, if it is of this version and is undamaged."""
    for path in (cache_folder() / FOLDER).glob(f"{digest(owner)}.{version}.*.sqlite"):
        with contextlib.suppress(OSError, sqlite3.Error):
            if path.name.split(".")[2] == _checksum(path):
                with contextlib.suppress(OSError):
                    os.utime(path)
                connection = sqlite3.connect(
                    f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False
                )
                # The first query opens the file, which another command may then replace without harm.
                connection.execute("PRAGMA schema_version")
                return connection
    return None


def keep_database(owner: object, version: str, write: Callable[[Path], object]) -> None:
    """Has `write` make the database's file, and keeps it in the cache. A failure is no loss."""
    folder = cache_folder() / FOLDER
    draft = draft_of(folder / digest(owner))
    with contextlib.suppress(OSError, sqlite3.Error), removed_if_stopped(draft):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write(draft)
            others = sorted(folder.glob("*.sqlite"), key=os.path.getmtime, reverse=True)
            for path in [*others[_KEPT:], *folder.glob(f"{digest(owner)}.*.sqlite")]:
                remove(path)
            draft.replace(folder / f"{digest(owner)}.{version}.{_checksum(draft)}.sqlite")
        finally:
            remove(draft)


def copy_database(connection: sqlite3.Connection, path: Path) -> None:
    with contextlib.closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        connection.backup(copy)


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return f"{value:08x}"
