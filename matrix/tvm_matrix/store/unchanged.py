"""Tells when an output folder already holds the report that a run would write."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version

from pydantic_core import to_json

from tvm_matrix.files import PACKAGE, digest
from tvm_matrix.model import Record
from tvm_matrix.store.cache import Cache
from tvm_matrix.store.output_folder import OutputFolder

_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")


class LastReport:
    def __init__(self, folder: OutputFolder, record: Record, recorded: Sequence[object]) -> None:
        """`recorded` identifies the published columns that the report shows beside the record's."""
        self._folder, self._slot = folder, digest(folder.path.absolute())
        self._stamps = Cache("reports", str)
        self._inputs = digest(_record_content(record), recorded, _code_content(), version("numpy"))

    def is_current(self) -> bool:
        """Whether this code wrote all of the folder's report from this record."""
        return self._stamps.get(self._slot) == self._stamp()

    def note_written(self) -> None:
        self._stamps.put(self._slot, self._stamp())

    def _stamp(self) -> str:
        names = self._folder.written_for(["run", "report"])
        return digest(self._inputs, {name: self._folder.digest_of(name) for name in names})


def _record_content(record: Record) -> str:
    # The date is left out, so that the folder keeps that of the run which it shows.
    builds = [build.model_dump(exclude={"measured"}) for build in record.builds.values()]
    state = hashlib.sha256(digest(builds, sorted(record.pending), record.shard).encode())
    for table in (record.cases, record.expectations, record.observations):
        for entry in sorted(table.items()):
            state.update(to_json(entry))
    return state.hexdigest()


def _code_content() -> str:
    # A wheel keeps the cases in data/, and those are in the record.
    folders = (path for path in PACKAGE.iterdir() if path.name != "data")
    paths = [*PACKAGE.glob("*.py"), *(path for folder in folders for path in folder.rglob("*"))]
    return digest(*(path.read_bytes() for path in sorted(paths) if path.suffix in _SOURCE_SUFFIXES))
