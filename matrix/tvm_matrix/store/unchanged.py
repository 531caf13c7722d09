"""Tells when an output folder already holds the report that a run would write."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from pydantic_core import to_json

from tvm_matrix.files import PACKAGE, digest
from tvm_matrix.model import Record, Results
from tvm_matrix.store.cache import Cache
from tvm_matrix.store.folder import RECORD_FILE, RESULTS_FILE, read_results

_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")


class LastReport:
    """Use it while holding the folder's lock."""

    def __init__(self, folder: Path, record: Record) -> None:
        self._folder, self._slot = folder, digest(folder.absolute())
        self._stamps = Cache("reports", str)
        self._inputs = digest(_record_content(record), _code_content(), version("numpy"))

    def results(self) -> Results | None:
        """The folder's results, if this code wrote all its files from this record."""
        return read_results(self._folder) if self._stamps.get(self._slot) == self._stamp() else None

    def note_written(self) -> None:
        self._stamps.put(self._slot, self._stamp())

    def _stamp(self) -> str:
        paths = (self._folder / name for name in (RECORD_FILE, RESULTS_FILE, "index.html"))
        return digest(self._inputs, *(path.read_bytes() if path.is_file() else None for path in paths))


def _record_content(record: Record) -> str:
    # Without the date, so that the folder keeps that of the run which it shows.
    builds = [build.model_dump(exclude={"measured"}) for build in record.builds.values()]
    state = hashlib.sha256(digest(builds, sorted(record.pending), record.shard).encode())
    for table in (record.cases, record.expectations, record.observations):
        for entry in sorted(table.items()):
            state.update(to_json(entry))
    return state.hexdigest()


def _code_content() -> str:
    # Not data/, where a wheel keeps the cases: they are in the record.
    folders = (path for path in PACKAGE.iterdir() if path.name != "data")
    paths = [*PACKAGE.glob("*.py"), *(path for folder in folders for path in folder.rglob("*"))]
    return digest(*(path.read_bytes() for path in sorted(paths) if path.suffix in _SOURCE_SUFFIXES))
