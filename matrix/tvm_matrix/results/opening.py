"""Opens a results folder."""

from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.judge.cells import judge_record, rules_digest
from tvm_matrix.model import Record, Report, Results
from tvm_matrix.store.folder import RESULTS_FILE, has_record, read_record, read_results, record_digest


def report_of(record: Record) -> Report:
    return Report(judge_record(record), record)


def load_report(folder: Path, with_logs: bool = True) -> Report:
    """The folder's verdicts. They are judged again from its observations if the rules have changed.

    Without logs, which take most of the memory, the record holds only cases and expectations.
    """
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise BadInput(f"{folder} {problem}. Give a results folder.")
    if not has_record(folder):
        return Report(read_results(folder), None)
    if results := _current_results(folder):
        return Report(results, read_record(folder, only_builds=None if with_logs else ()))
    record = read_record(folder)
    return Report(judge_record(record), record if with_logs else record._replace(observations={}))


def _current_results(folder: Path) -> Results | None:
    results = read_results(folder) if (folder / RESULTS_FILE).exists() else None
    current = results and (results.judge, results.observations) == (rules_digest(), record_digest(folder))
    return results if current else None
