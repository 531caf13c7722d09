"""Writes a report's folder: observations, results.json and the site."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tvm_matrix.files import replacing
from tvm_matrix.model import Record, Report, Results
from tvm_matrix.output.setting_aside import is_a_try, keep_finished_run, page_in
from tvm_matrix.render.site import site_page
from tvm_matrix.store.folder import record_digest, write_record, write_results
from tvm_matrix.store.locking import writing_to
from tvm_matrix.store.unchanged import LastReport


def write_report(
    folder: Path, report: Report, with_record: bool = True, links: Sequence[tuple[str, str]] = ()
) -> None:
    with writing_to(folder):
        if with_record and is_a_try(report.results):
            keep_finished_run(folder)
        _write_files(folder, report, with_record, links)


def update_report(folder: Path, record: Record, judge: Callable[[Record], Report]) -> Results:
    """Judge the record and write its report, unless the folder holds that very report."""
    with writing_to(folder):
        last = LastReport(folder, record)
        if results := last.results():
            return results
        report = judge(record)
        _write_files(folder, report, True, ())
        last.note_written()
        return report.results


def _write_files(folder: Path, report: Report, with_record: bool, links: Sequence[tuple[str, str]]) -> None:
    if report.record and with_record:
        write_record(folder, report.record)
    source = record_digest(folder) if report.record else None
    write_results(folder, report.results.model_copy(update={"observations": source}))
    write_site(folder, report, links=links)


def write_site(
    folder: Path, report: Report, links: Sequence[tuple[str, str]] = (), answer: Sequence[str] = ()
) -> None:
    with replacing(page_in(folder)) as stream, _without_collection():
        site_page(report, links, answer).dump(stream, encoding="utf-8", errors="replace")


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
