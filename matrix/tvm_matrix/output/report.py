"""Writes a report's folder: observations, results.json and the site."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tvm_matrix.model import Record
from tvm_matrix.render.site import site_page
from tvm_matrix.render.site.parts import PARTS_FOLDER
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.opening import has_current_verdicts, judged, open_matrix, remember
from tvm_matrix.results.published import published_digest, with_recorded
from tvm_matrix.store import archive_files, inventories
from tvm_matrix.store.folder import (
    OBSERVATIONS_FILE,
    has_archive,
    is_judged_from_observations,
    load_observations,
    observations_digest,
)
from tvm_matrix.store.lines import matrix_lines, write_lines
from tvm_matrix.store.output_folder import OutputFolder, Purpose, writing_to
from tvm_matrix.store.replacing_results import EVERY_PURPOSE, extending_results, make_room, replacing_results
from tvm_matrix.store.results_file import RESULTS_FILE, write_results
from tvm_matrix.store.unchanged import LastReport

PAGE = "index.html"
# An archive is written seldom and copied often, so it takes one of zstd's slowest levels.
_ARCHIVE_LEVEL = 19


def write_report(path: Path, matrix: Matrix, purpose: Purpose = "run", inputs: Iterable[Path] = ()) -> None:
    """Writes the report in place of the folder's earlier one."""
    with replacing_results(path, purpose, inputs) as folder:
        write_report_files(folder, matrix)


def update_report(path: Path, record: Record, recorded: Sequence[str]) -> Matrix:
    """Writes the report of a run and of these recorded builds, unless the folder holds that very report."""
    with writing_to(path, "run") as folder:
        last = LastReport(folder, record, [*recorded, published_digest()] if recorded else [])
        if last.is_current():
            return open_matrix(path)
        matrix = with_recorded(record, recorded)
        make_room(folder)
        write_report_files(folder, matrix)
        folder.remove_earlier(EVERY_PURPOSE)
        last.note_written()
        return matrix


def extend_report(path: Path, matrix: Matrix) -> None:
    """Writes a report that holds the folder's own results too."""
    with extending_results(path, "run") as folder:
        write_report_files(folder, matrix)


def redraw_report(path: Path) -> Matrix:
    """Writes the verdicts and the site of the folder's own observations."""
    matrix = open_matrix(path)
    with writing_to(path, "report") as folder:
        # Without observations, results.json is all that the folder has, and it stands as it is.
        if matrix.has_observations:
            ours = folder.digest_of(RESULTS_FILE) if folder.purpose_of(RESULTS_FILE) else None
            if not ours and has_current_verdicts(path):
                # The file may have been edited, whatever it says of itself.
                matrix = judged(load_observations(path))
            elif is_judged_from_observations(path):
                folder.adopt([RESULTS_FILE])
            write_verdicts(folder, matrix)
            if folder.digest_of(RESULTS_FILE) != ours:
                folder.remove_earlier(["export"])
        write_site(folder, matrix)
    return matrix


def write_report_files(folder: OutputFolder, matrix: Matrix, links: Sequence[tuple[str, str]] = ()) -> None:
    write_observations(folder, matrix)
    write_verdicts(folder, matrix)
    write_site(folder, matrix, links)


def write_observations(folder: OutputFolder, matrix: Matrix, level: int = 3) -> None:
    """Writes them, if there are any. An archive stays an archive."""
    header = matrix.verdicts.header
    if has_archive(folder.path):
        write_archive(folder, matrix)
    elif matrix.has_observations:
        inventories.copy_into(folder, header.builds)
        with folder.writing(OBSERVATIONS_FILE) as file:
            write_lines(file, matrix_lines(header.builds, header.shard, matrix.rows()), level)


def write_archive(folder: OutputFolder, matrix: Matrix) -> int:
    """Writes the observations in many small files, in place of one. Returns their size."""
    header = matrix.verdicts.header
    inventories.copy_into(folder, header.builds)
    size = archive_files.write(folder, header.builds, matrix.rows, _ARCHIVE_LEVEL)
    folder.remove([OBSERVATIONS_FILE])
    return size


def write_verdicts(folder: OutputFolder, matrix: Matrix) -> None:
    write_results(
        folder, matrix.verdicts, observations_digest(folder.path) if matrix.has_observations else None
    )
    remember(folder.path, matrix)


def write_site(folder: OutputFolder, matrix: Matrix, links: Sequence[tuple[str, str]] = ()) -> None:
    """Writes the page and any files beside it. An earlier site's files go last, since its page needs them."""
    with _without_collection():
        folder.write_text(PAGE, site_page(matrix, links, folder.write_text))
    folder.remove_earlier(EVERY_PURPOSE, f"{PARTS_FOLDER}/")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Drawing makes many objects and no cycles, and each search for cycles would go through every cell."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
