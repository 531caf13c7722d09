"""`run` and `load`."""

from pathlib import Path
from typing import Unpack

from tvm_matrix.interface.arguments import Names, Options, Place, names, path, run_options
from tvm_matrix.model import Results
from tvm_matrix.options import RunOptions, split_list
from tvm_matrix.output.report import update_report
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.opening import open_matrix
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
    return run_matrix(
        run_options(options), path(out), names("recorded", recorded), progress
    ).verdicts.results()


def run_matrix(
    options: RunOptions, out: Path | None, recorded: list[str], progress: Progress | None
) -> Matrix:
    """As `run`, but the cells stay in their database."""
    settings, builds, shard = options.settings(), options.builds(), options.selected_shard()
    shown = choose_recorded(split_list("--recorded", recorded))
    tasks = options.tasks(builds)
    if out is not None:
        claim_for_results(out)
    with Lab(builds, settings, progress) as lab:
        record = lab.record(tasks, shard)
    return with_recorded(record, shown) if out is None else update_report(out, record, shown)


def load(folder: Place) -> Results:
    """Open a results folder, a baseline or an archive. Needs no TVM."""
    return open_matrix(Path(folder)).verdicts.results()
