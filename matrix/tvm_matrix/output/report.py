"""Writes a report's folder: observations, results.json and the site."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Record, Report, Results
from tvm_matrix.render.site import site_page
from tvm_matrix.store.folder import (
    has_archive,
    has_record,
    own_verdicts,
    record_digest,
    write_archive,
    write_record,
    write_results,
)
from tvm_matrix.store.output_folder import OutputFolder, Purpose, writing_to
from tvm_matrix.store.replacing_results import EVERY_PURPOSE, extending_results, make_room, replacing_results
from tvm_matrix.store.unchanged import LastReport

PAGE = "index.html"


def write_report(path: Path, report: Report, purpose: Purpose = "run", inputs: Iterable[Path] = ()) -> None:
    """Writes the report in place of the folder's earlier one."""
    with replacing_results(path, purpose, inputs) as folder:
        write_report_files(folder, report)


def update_report(path: Path, record: Record, judge: Callable[[Record], Report]) -> Results:
    """Judges the record and writes its report, unless the folder holds that very report."""
    with writing_to(path, "run") as folder:
        last = LastReport(path, record)
        if results := last.results():
            return results
        report = judge(record)
        make_room(folder)
        write_report_files(folder, report)
        folder.remove_earlier(EVERY_PURPOSE)
        last.note_written()
        return report.results


def extend_report(path: Path, report: Report) -> None:
    """Writes a report that holds the folder's own results too."""
    with extending_results(path, "run") as folder:
        write_report_files(folder, report)


def redraw_report(path: Path, report: Report) -> None:
    """Writes the verdicts and the site of the folder's own observations."""
    with writing_to(path, "report") as folder:
        # Without observations, results.json is all that the folder has, and it stands as it is.
        if has_record(path):
            folder.adopt(own_verdicts(path))
            write_verdicts(folder, report)
        write_site(folder, report)


def write_report_files(folder: OutputFolder, report: Report, links: Sequence[tuple[str, str]] = ()) -> None:
    write_stored(folder, report)
    write_verdicts(folder, report)
    write_site(folder, report, links)


def write_stored(folder: OutputFolder, report: Report, level: int = 3) -> None:
    """Writes the observations, if there are any. An archive stays an archive."""
    if report.record is None:
        return
    if not has_archive(folder.path):
        write_record(folder, report.record, level)
    elif report.record.pending:
        raise BadInput(f"{folder.path} is an archive, which cannot hold lost shards. Give another folder.")
    else:
        write_archive(folder, report.record)


def write_verdicts(folder: OutputFolder, report: Report) -> None:
    source = record_digest(folder.path) if report.record else None
    write_results(folder, report.results.model_copy(update={"observations": source}))


def write_site(folder: OutputFolder, report: Report, links: Sequence[tuple[str, str]] = ()) -> None:
    with folder.writing(PAGE) as stream, _without_collection():
        site_page(report, links).dump(stream, encoding="utf-8", errors="replace")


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
