"""Writes a report's folder: observations, results.json and the site."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from matrix.errors import BadInput, Broken
from matrix.model import Record, Report, Results
from matrix.render.site import write_site
from matrix.store.folder import record_digest, write_record, write_results
from matrix.store.unchanged import LastReport


def claim_folder(folder: Path) -> None:
    """Fail now, rather than after a long run, if the folder cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".lock").touch()
    except OSError as error:
        raise BadInput(f"Cannot write to the folder {folder}: {error.strerror}") from error


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """One writer at a time, so that the files in a folder all come from one run."""
    claim_folder(folder)
    try:
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise Broken(
            f"Could not write to {folder}: {error.strerror}. Finished cells are in the cache."
        ) from error


def write_report(
    folder: Path, report: Report, with_record: bool = True, links: Sequence[tuple[str, str]] = ()
) -> None:
    with writing_to(folder):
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
