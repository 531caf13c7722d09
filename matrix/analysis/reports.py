"""Opens a results folder."""

from pathlib import Path

from matrix.errors import BadInput
from matrix.judge.cells import judge_record, rules_digest
from matrix.model import Record, Report
from matrix.store.folder import RECORD_FILE, RESULTS_FILE, read_record, read_results, record_digest


def report_of(record: Record) -> Report:
    return Report(judge_record(record), record)


def load_report(folder: Path) -> Report:
    """The folder's verdicts. They are judged again from its observations if the rules have changed."""
    if not folder.is_dir():
        raise BadInput(
            f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}. Give a results folder."
        )
    if not (folder / RECORD_FILE).exists():
        return Report(read_results(folder), None)
    results = read_results(folder) if (folder / RESULTS_FILE).exists() else None
    record = read_record(folder)
    if results and results.judge == rules_digest() and results.observations == record_digest(folder):
        return Report(results, record)
    return report_of(record)
