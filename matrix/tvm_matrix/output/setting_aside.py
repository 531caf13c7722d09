"""Moves what a command would destroy out of its way, and says where."""

import itertools
import logging
import re
import shutil
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Results
from tvm_matrix.store import name_records
from tvm_matrix.store.archive_files import INDEX_FILE
from tvm_matrix.store.folder import RECORD_FILE, RESULTS_FILE, read_results
from tvm_matrix.store.lines import reading_lines

PAGE = "index.html"
_OUR_HEAD = re.compile(rb"default-src 'none'.*<title>[^<]*tvm-matrix[^<]*</title>", re.S)
_TRIED = "try/"
_log = logging.getLogger(__name__)


def page_in(folder: Path) -> Path:
    """Where to write the folder's index.html, now that nobody else's is there."""
    page = folder / PAGE
    if is_foreign(page):
        moved = page.rename(_unused(folder, "index.earlier", ".html"))
        _log.warning("%s was not written by tvm-matrix, so it is now %s", page, moved)
    return page


def remove_ours(folder: Path) -> None:
    """Removes a folder that an earlier command wrote, unless its page shows that it is somebody else's."""
    if is_foreign(folder / PAGE):
        moved = folder.rename(_unused(folder.parent, f"{folder.name}.earlier"))
        _log.warning("%s was not written by tvm-matrix, so it is now %s", folder, moved)
    shutil.rmtree(folder, ignore_errors=True)


def is_foreign(page: Path) -> bool:
    if not page.is_file():
        return page.exists()
    with page.open("rb") as stream:
        return not _OUR_HEAD.search(stream.read(4096))


def is_a_try(results: Results) -> bool:
    return all(case.id.startswith(_TRIED) for case in results.cases)


def keep_finished_run(folder: Path, tries_too: bool = False) -> None:
    """For a command that writes less than a run. Call it while holding the folder's lock."""
    if not _holds_cells(folder, tries_too):
        return
    aside = _unused(folder, "earlier-run")
    aside.mkdir()
    if (folder / name_records.FOLDER).is_dir():
        shutil.copytree(folder / name_records.FOLDER, aside / name_records.FOLDER)
    files = [RECORD_FILE, RESULTS_FILE]
    files += [INDEX_FILE, "parts"] if (folder / INDEX_FILE).exists() else []
    files += [] if is_foreign(folder / PAGE) else [PAGE]
    for name in files:
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    _log.warning("%s held a finished run, which is now in %s", folder, aside)


def _holds_cells(folder: Path, tries_too: bool) -> bool:
    if (folder / INDEX_FILE).exists():
        return True
    try:
        if (folder / RECORD_FILE).exists():
            with reading_lines(folder / RECORD_FILE) as (_, lines):
                cases = (line.cell.case for line in lines if line.cell and line.observation)
                return any(tries_too or not case.startswith(_TRIED) for case in cases)
        return (folder / RESULTS_FILE).exists() and (tries_too or not is_a_try(read_results(folder)))
    except BadInput:
        return True  # a newer tvm-matrix may read it


def _unused(folder: Path, stem: str, suffix: str = "") -> Path:
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())
