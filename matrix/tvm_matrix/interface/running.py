"""`run` and `load`."""

from pathlib import Path
from typing import Unpack

from tvm_matrix.interface.arguments import Names, Options, Place, names, run_options
from tvm_matrix.model import Results
from tvm_matrix.options import split_list
from tvm_matrix.output.report import update_report
from tvm_matrix.results.opening import load_report, report_of
from tvm_matrix.results.published import choose_recorded, with_recorded
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.replacing_results import claim_for_results


def run(
    *,
    out: Place | None = None,
    recorded: Names = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Results:
    """Run cases on TVM builds. With `out`, also write the results and the site to that folder."""
    chosen = run_options(options)
    settings, builds, shard = chosen.settings(), chosen.builds(), chosen.selected_shard()
    shown = choose_recorded(split_list("--recorded", names("recorded", recorded)))
    tasks = chosen.tasks(builds)
    if out is not None:
        claim_for_results(Path(out))
    with Lab(builds, settings, progress) as lab:
        record = with_recorded(lab.record(tasks, shard), shown)
    return report_of(record).results if out is None else update_report(Path(out), record, report_of)


def load(folder: Place) -> Results:
    """Open a results folder, a baseline or an archive. Needs no TVM."""
    return load_report(Path(folder), with_logs=False).results
