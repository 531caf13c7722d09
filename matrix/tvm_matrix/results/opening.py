"""Opens a results folder."""

from functools import partial
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.files import PACKAGE, code_digest, digest
from tvm_matrix.judge.rules_digest import rules_digest
from tvm_matrix.model import CellKey, Record
from tvm_matrix.results.matrix import Matrix, matrix_from
from tvm_matrix.store import inventories
from tvm_matrix.store.database import cached_database, copy_database, keep_database
from tvm_matrix.store.folder import (
    files_stamp,
    has_observations,
    is_judged_from_observations,
    load_observations,
)
from tvm_matrix.store.loading import Loaded
from tvm_matrix.store.results_file import RESULTS_FILE, read_results, read_start
from tvm_matrix.store.verdicts import Verdicts


def open_matrix(folder: Path) -> Matrix:
    """The folder's matrix. Its verdicts are kept in the cache until its files or the rules change."""
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise BadInput(f"{folder} {problem}. Give a results folder.")
    version = _version(folder)
    observations = (lambda: load_observations(folder).observations) if has_observations(folder) else None
    if connection := cached_database(folder.resolve(), version):
        inventories.take_from(folder)
        return Matrix(Verdicts(connection), observations)
    if observations is None:
        matrix = Matrix(read_results(folder, {}))
    else:
        current = _current_verdicts(folder)
        matrix = Matrix(current, observations) if current is not None else judged(load_observations(folder))
    _keep(folder, version, matrix)
    return matrix


def has_current_verdicts(folder: Path) -> bool:
    """Whether results.json says that today's rules judged it from the folder's observations."""
    start = read_start(folder)
    if start and start.observations is None:
        raise BadInput(f"{folder / RESULTS_FILE} was not made from the observations beside it.")
    return start is not None and start.judge == rules_digest() and is_judged_from_observations(folder)


def _current_verdicts(folder: Path) -> Verdicts | None:
    try:
        if not has_current_verdicts(folder):
            return None
    except BadInput as error:
        raise _with_remedy(error) from None
    digests = load_observations(folder, with_cells=False).expectation_digests
    try:
        return read_results(folder, digests)
    except BadInput as error:
        raise _with_remedy(error) from None


def _with_remedy(error: BadInput) -> BadInput:
    return BadInput(
        f"{str(error).rstrip('.')}. Move it to another folder, and the observations are judged again."
    )


def judged(loaded: Loaded) -> Matrix:
    return matrix_from(loaded.builds, loaded.observations.rows(), loaded.shard)


def remember(folder: Path, matrix: Matrix) -> None:
    """Keeps the verdicts of a matrix that was just written to the folder, so that it opens at once."""
    _keep(folder, _version(folder), matrix)


def read_record(folder: str | Path) -> Record:
    """All observations of a results folder, a baseline or an archive, in memory."""
    loaded = load_observations(Path(folder))
    record, pending = Record(loaded.builds, {}, {}, {}, shard=loaded.shard), set()
    for row in loaded.observations.rows():
        record.cases[row.case.id] = row.case
        if expectation := row.expectation:
            record.expectations[row.case.id] = expectation
        for column, entry in row.entries.items():
            if observation := entry.observation:
                record.observations[CellKey(row.case.id, *column)] = observation
            elif entry.is_pending:
                pending.add(CellKey(row.case.id, *column))
    return record._replace(pending=frozenset(pending))


def _keep(folder: Path, version: str, matrix: Matrix) -> None:
    keep_database(folder.resolve(), version, partial(copy_database, matrix.verdicts.connection))


def _version(folder: Path) -> str:
    return digest(files_stamp(folder), rules_digest(), code_digest(PACKAGE / "store" / "verdicts.py"))
