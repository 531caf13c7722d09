"""Adds a run to a published site: the matrix at the top, release notes in compare/, runs in history/."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from tvm_matrix.comparing.comparison import compare
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.comparing.past_runs import Run, columns_of, history_text, read_history, release_pairs
from tvm_matrix.comparing.sides import sides_of
from tvm_matrix.errors import BadInput
from tvm_matrix.files import size_on_disk
from tvm_matrix.output.exports import write_exports
from tvm_matrix.output.notes import STATUS_FILE, write_notes
from tvm_matrix.output.report import PAGE, write_observations, write_report_files, write_site, write_verdicts
from tvm_matrix.render.notes.pages import history_page
from tvm_matrix.render.notes.text import one_line
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.store.output_folder import LIST_FILE, OutputFolder, remove_folder, writing_to
from tvm_matrix.store.replacing_results import EVERY_PURPOSE, claim_for_results, replacing_results
from tvm_matrix.typed_toml import read_text

_RUNS_FILE = "runs.json"
# junit.xml has a test for each cell, so only the latest run keeps its own.
_GATE_PAGES = (PAGE, "notes.md", "badge.svg", STATUS_FILE)
_GATE_FILES = (*_GATE_PAGES, "junit.xml")

_log = logging.getLogger(__name__)


def publish_run(
    site: Path, matrix: Matrix, name: str, gate: Path | None, keep: int, max_bytes: float
) -> list[str]:
    """Returns the names of the comparisons that are new to the site."""
    if gate and not all((gate / file).is_file() for file in _GATE_FILES):
        raise BadInput(f"--gate: {gate} is not a folder that `tvm-matrix check --out` wrote.")
    status = one_line(read_text(gate / STATUS_FILE)) if gate else None
    gate_files = {file: (gate / file).read_bytes() for file in _GATE_FILES} if gate else {}
    claim_for_results(site)
    with writing_to(site / "history", "notes") as history:
        earlier = [run for run in read_history(history.path / _RUNS_FILE) if run.name != name]
        history.adopt([_RUNS_FILE])
        runs = [Run(name=name, columns=columns_of(matrix.verdicts), gate=status), *earlier]
        fresh = _write_comparisons(site / "compare", matrix)
        _write_past_run(history.path / name, matrix, gate_files)
        with replacing_results(site, "run") as top:
            write_report_files(top, matrix, links=[("History and release notes", f"history/{PAGE}")])
            write_exports(top, matrix.verdicts)
            _copy_gate(top, gate_files, _GATE_FILES)
        history.write_text(_RUNS_FILE, history_text(runs))
        _drop_old_runs(site, [run.name for run in runs], keep, max_bytes)
        kept = {run.name for run in runs if (history.path / run.name / PAGE).is_file()}
        history.write_text(PAGE, history_page(runs, kept, _comparisons(site / "compare")))
    return fresh


def _write_past_run(path: Path, matrix: Matrix, gate_files: Mapping[str, bytes]) -> None:
    """Writes the pages and the observations, from which `report` and `export` can make the larger files."""
    with replacing_results(path, "run") as folder:
        if matrix.has_observations:
            write_observations(folder, matrix)
        else:
            write_verdicts(folder, matrix)
        write_site(folder, matrix)
        _copy_gate(folder, gate_files, _GATE_PAGES)


def _copy_gate(folder: OutputFolder, gate_files: Mapping[str, bytes], names: Sequence[str]) -> None:
    for name in gate_files.keys() & names:
        with folder.writing(f"gate/{name}") as stream:
            stream.write(gate_files[name])


def _drop_old_runs(site: Path, newest_first: Sequence[str], keep: int, max_bytes: float) -> None:
    """Removes the pages of the oldest runs, until few enough are left and the site is small enough."""
    size = _site_bytes(site)
    for age, name in reversed(list(enumerate(newest_first))):
        path = site / "history" / name
        if (age < keep and size <= max_bytes) or not (path / PAGE).is_file() or path.is_symlink():
            continue
        if not (path / LIST_FILE).exists():
            _log.info("%s stays, because nothing says which of its files are yours. Delete it by hand.", path)
            continue
        if age < keep:
            _log.info("Dropping the pages of %s, to keep the site under %g MB.", name, max_bytes / 1e6)
        size -= size_on_disk(path)
        remove_folder(path, EVERY_PURPOSE)
        size += size_on_disk(path)
    if size > max_bytes:
        _log.warning(
            "%s takes %.0f MB, which is more than --max-mb, with no run left to drop.", site, size / 1e6
        )


def _site_bytes(site: Path) -> int:
    # The site may be a checkout, whose .git is not published.
    return sum(size_on_disk(path) for path in site.iterdir() if path.name != ".git")


def _write_comparisons(folder: Path, matrix: Matrix) -> list[str]:
    sides, fresh = sides_of(matrix), []
    for old, new in release_pairs(matrix.verdicts.header.builds):
        comparison = compare(sides[old], sides[new])
        if not (folder / comparison.name).exists():
            fresh.append(comparison.name)
        write_notes(folder / comparison.name, release_notes(comparison))
    return fresh


def _comparisons(folder: Path) -> Sequence[str]:
    return sorted((page.parent.name for page in folder.glob(f"*/{PAGE}")), reverse=True)
