"""Adds a run to a published site: the matrix at the top, release notes in compare/, runs in history/."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tvm_matrix.comparing.comparison import compare, sides_of
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.comparing.past_runs import Run, columns_of, read_history, release_pairs, write_history
from tvm_matrix.errors import BadInput
from tvm_matrix.files import write_text
from tvm_matrix.model import Report
from tvm_matrix.output.exports import write_exports
from tvm_matrix.output.notes import STATUS_FILE, write_notes
from tvm_matrix.output.report import write_report
from tvm_matrix.output.setting_aside import page_in, remove_ours
from tvm_matrix.render.notes.pages import history_page
from tvm_matrix.render.notes.text import one_line
from tvm_matrix.store.folder import RECORD_FILE, RESULTS_FILE
from tvm_matrix.store.locking import writing_to
from tvm_matrix.typed_toml import read_text

_GATE_FILES = ("index.html", "notes.md", "junit.xml", "badge.svg", STATUS_FILE)


def publish_run(site: Path, report: Report, name: str, gate: Path | None, keep: int) -> list[str]:
    """Returns the names of the comparisons that are new to the site."""
    history = site / "history"
    if gate and not all((gate / file).is_file() for file in _GATE_FILES):
        raise BadInput(f"--gate: {gate} is not a folder that `tvm-matrix check --out` wrote.")
    status = one_line(read_text(gate / STATUS_FILE)) if gate else None
    with writing_to(history):
        earlier = [run for run in read_history(history / "runs.json") if run.name != name]
        runs = [Run(name=name, columns=columns_of(report.results), gate=status), *earlier]
        fresh = _write_comparisons(site / "compare", report)
        _write_run(history / name, report, gate)
        _write_run(site, report, gate, links=[("History and release notes", "history/index.html")])
        write_history(history / "runs.json", runs)
        for run in runs[keep:]:
            shutil.rmtree(history / run.name, ignore_errors=True)
        kept = {run.name for run in runs if (history / run.name).is_dir()}
        write_text(page_in(history), history_page(runs, kept, _comparisons(site / "compare")))
    return fresh


def _write_run(
    folder: Path, report: Report, gate: Path | None, links: Sequence[tuple[str, str]] = ()
) -> None:
    pages = {file: read_text(gate / file) for file in _GATE_FILES} if gate else {}
    # What an earlier run left would pass for this one's.
    for stale in ("gate", "badges"):
        remove_ours(folder / stale)
    for file in () if report.record else (RECORD_FILE, RESULTS_FILE):
        (folder / file).unlink(missing_ok=True)
    write_report(folder, report, links=links)
    write_exports(folder, report.results)
    for file, text in pages.items():
        write_text(folder / "gate" / file, text)


def _write_comparisons(folder: Path, report: Report) -> list[str]:
    sides, fresh = sides_of(report), []
    for old, new in release_pairs(report.results.builds):
        comparison = compare(sides[old], sides[new])
        if not (folder / comparison.name).exists():
            fresh.append(comparison.name)
        write_notes(folder / comparison.name, release_notes(comparison))
    return fresh


def _comparisons(folder: Path) -> Sequence[str]:
    return sorted((page.parent.name for page in folder.glob("*/index.html")), reverse=True)
