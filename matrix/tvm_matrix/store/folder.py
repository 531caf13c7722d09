"""The files of a results folder: its observations, in one file or in an archive's many, and results.json."""

import hashlib
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.store import archive_files, inventories
from tvm_matrix.store.archive_files import INDEX_FILE
from tvm_matrix.store.limits import Allowance
from tvm_matrix.store.lines import reading_lines
from tvm_matrix.store.loading import Loaded
from tvm_matrix.store.results_file import RESULTS_FILE, read_start

OBSERVATIONS_FILE = "observations.jsonl.zst"


def has_observations(folder: Path) -> bool:
    return (folder / OBSERVATIONS_FILE).exists() or (folder / INDEX_FILE).exists()


def has_results(folder: Path) -> bool:
    return has_observations(folder) or (folder / RESULTS_FILE).exists()


def has_archive(folder: Path) -> bool:
    """Whether the folder has an archive's index, and not merely a file of that name."""
    return bool(_archive_files(folder))


def stored_files(folder: Path) -> list[str]:
    """The files that hold the folder's results."""
    single = OBSERVATIONS_FILE if has_observations(folder) else RESULTS_FILE
    names = [
        single,
        *_archive_files(folder),
        *([RESULTS_FILE] if is_judged_from_observations(folder) else []),
    ]
    return [name for name in names if (folder / name).exists()]


def is_judged_from_observations(folder: Path) -> bool:
    """Whether results.json says that it was judged from the observations that are beside it now."""
    try:
        start = read_start(folder) if has_observations(folder) else None
    except BadInput:
        return False
    return start is not None and start.observations == observations_digest(folder)


def files_stamp(folder: Path) -> str:
    """A value that changes whenever a file of the results does. It goes by their sizes and times."""
    paths = (folder / name for name in (OBSERVATIONS_FILE, RESULTS_FILE, *_archive_files(folder)))
    found = [(path.name, path.stat()) for path in paths if path.exists()]
    return digest([(name, one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for name, one in found])


def observations_digest(folder: Path) -> str:
    """The same as `digest` of the file that holds or indexes them, without holding that in memory."""
    path = folder / (OBSERVATIONS_FILE if (folder / OBSERVATIONS_FILE).exists() else INDEX_FILE)
    with path.open("rb") as file:
        state = hashlib.sha256(path.stat().st_size.to_bytes(8, "big"))
        return hashlib.file_digest(file, lambda: state).hexdigest()[:32]


def load_observations(folder: Path, with_cells: bool = True, only_parts: bool = False) -> Loaded:
    """Reads the single file if there is one, unless `only_parts` asks for an archive that it hides."""
    if not has_observations(folder):
        raise BadInput(f"{folder} has no {OBSERVATIONS_FILE}. Give a folder that `tvm-matrix run` wrote.")
    inventories.take_from(folder)
    loaded = Loaded(with_cells)
    if only_parts or not (folder / OBSERVATIONS_FILE).exists():
        archive_files.read(folder, loaded)
    else:
        with reading_lines(folder / OBSERVATIONS_FILE, Allowance()) as lines:
            loaded.add(lines)
    return loaded


def _archive_files(folder: Path) -> list[str]:
    try:
        return [INDEX_FILE, *sorted(archive_files.read_index(folder).files)]
    except BadInput:
        return []
