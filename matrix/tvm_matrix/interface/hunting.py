"""This module has `hunt`, the function behind `tvm-matrix hunt`."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Names, Place, Places, paths, run_options
from tvm_matrix.model import Finding, Search
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.output.hunt_report import HuntReport
from tvm_matrix.output.report import PAGE
from tvm_matrix.render.hunt import summary_of
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.results.published import published
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.store.hunt_folder import is_hunt_folder, read_findings
from tvm_matrix.triage.hunting.confirming import Confirmed
from tvm_matrix.triage.hunting.hunter import Hunter
from tvm_matrix.triage.hunting.known_causes import shown_by
from tvm_matrix.triage.hunting.searched_columns import searched_columns
from tvm_matrix.triage.search.bench import Bench
from tvm_matrix.wording import count


@dataclass(frozen=True)
class Hunted:
    # Every finding in the folder, regressions first.
    findings: tuple[Finding, ...]
    # Those that this call added.
    new: tuple[Finding, ...]
    # What the command prints last.
    text: str


def hunt(
    out: Place,
    *,
    budget: float = 600,
    seed: int = 0,
    known: Places = None,
    tvm: Names = None,
    frontend: Names = None,
    target: Names = None,
    backend: str = "auto",
    base_image: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Hunted:
    """Run random ONNX graphs for `budget` seconds, and write each new cause of failure to `out`."""
    if not 0 < budget < math.inf:
        raise BadInput(f"--budget: {budget:g} is not a positive number of seconds")
    options = run_options(
        {
            "tvm": tvm,
            "frontend": frontend,
            "target": target,
            "backend": backend,
            "base_image": base_image,
            "jobs": jobs,
        }
    )
    builds, frontends, targets = options.builds(), options.frontends(), options.targets()
    settings = replace(options.settings(), keep_warm=True, simulate_only_without_gpu=False)
    hunts = [folder for folder in paths(known) if is_hunt_folder(folder)]
    results = [published(), *(open_matrix(one) for one in paths(known) if one not in hunts)]
    keys = {key for folder in hunts for finding in read_findings(folder) for key in finding.causes}
    report, watcher, new = HuntReport(Path(out)), progress or Progress(), list[Finding]()

    def keep(confirmed: Confirmed, case: int) -> None:
        new.append(finding := report.add(confirmed, seed, case))
        watcher.say(f"{'Regression' if finding.regression else 'Found'} on {finding.build}: {finding.title}")

    with (
        _telling_if_stopped(report, watcher),
        Isolated(quiet=True) as oracle,
        Lab(builds, settings, watcher) as lab,
    ):
        oracle.load_meanwhile("tvm_matrix.programs.onnx.hunted")
        bench, ids = Bench(lab, oracle, lambda case, _: case), [build.id for build in builds]
        searched = searched_columns(bench, ids, frontends, targets, watcher)
        name = f"seed {seed} on {', '.join(' '.join(column) for column in sorted(searched))}"
        search = report.searches.get(name, Search())
        if search.cases:
            watcher.say(f"Going on after {count(search.cases, 'case')}.")
        report.note_search(name, search)
        watcher.doing("the first round")
        hunter = Hunter(bench, seed, ids, searched, keys | shown_by(results, searched), report.findings, keep)
        with contextlib.suppress(OutOfTime), bench.within(budget):
            for later in hunter.rounds(search):
                report.note_search(name, later)
                watcher.doing(f"{count(later.cases, 'case')} so far, in a hunt of {budget:g} s")
    return Hunted(
        tuple(report.findings), tuple(new), summary_of(report.findings, list(report.searches.values()))
    )


@contextlib.contextmanager
def _telling_if_stopped(report: HuntReport, progress: Progress) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if report.findings:
            progress.say(f"{report.path / PAGE} lists the {count(len(report.findings), 'finding')} so far.")
        raise
