"""Opens a results folder without its logs and outputs, which take most of the memory."""

from pathlib import Path

from matrix.analysis.reports import load_report
from matrix.judge.cells import rules_digest
from matrix.model import Report
from matrix.store.folder import RECORD_FILE, RESULTS_FILE, read_record, read_results, record_digest


def load_verdicts(folder: Path) -> Report:
    """As `load_report`, but the record holds only cases and expectations."""
    if (folder / RESULTS_FILE).is_file() and (folder / RECORD_FILE).is_file():
        results = read_results(folder)
        if (results.judge, results.observations) == (rules_digest(), record_digest(folder)):
            return Report(results, read_record(folder, only_builds=()))
        del results
    results, record = load_report(folder)
    return Report(results, record._replace(observations={}) if record else None)
