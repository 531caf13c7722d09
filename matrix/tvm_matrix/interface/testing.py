"""This module has `run_tests`, the function behind `tvm-matrix test`."""

import dataclasses
import os
from pathlib import Path
from typing import Unpack

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Options, Place, Places, path, paths, run_options
from tvm_matrix.model import HOST_TARGET, Results
from tvm_matrix.options import NOT_FOR_TESTS, RunOptions
from tvm_matrix.output.report import update_report
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.results.published import with_recorded
from tvm_matrix.runner.collecting import collect
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.replacing_results import claim_for_results
from tvm_matrix.suites.project_tests import SUITE, ProjectTests

_KEPT_WARM = 3


def run_tests(
    tests: Places,
    *,
    with_: Places = None,
    baseline: Place | None = None,
    out: Place | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Results:
    """Run a project's pytest suite on TVM builds. With `out`, also write the results and the site there."""
    for name in options.keys() & NOT_FOR_TESTS:
        raise TypeError(f"'{name}' is no option for a project's tests")
    given = [with_] if isinstance(with_, str | os.PathLike) else with_ or ()
    project = [*map(str, paths(tests))], [*map(str, given)]
    return matrix_of_tests(
        *project, path(baseline), run_options(options), path(out), progress
    ).verdicts.results()


def matrix_of_tests(
    tests: list[str],
    given: list[str],
    baseline: Path | None,
    options: RunOptions,
    out: Path | None,
    progress: Progress | None,
) -> Matrix:
    """As `run_tests`, but the cells stay in their database."""
    settings, builds, shard = options.settings(), options.builds(), options.selected_shard()
    frontends, targets = options.frontends(), options.targets() if options.target else (HOST_TARGET,)
    if not tests:
        raise BadInput("Name a file or folder of tests.")
    earlier = open_matrix(baseline).verdicts.cases if baseline else ()
    known = [id.removeprefix(f"{SUITE}/") for id in earlier if id.startswith(f"{SUITE}/")]
    project = ProjectTests(tests, given)
    if out is not None:
        if project.root.resolve().is_relative_to(out.resolve()):
            raise BadInput(f"--out: {out} holds the project. Name a folder of its own for the results.")
        claim_for_results(out)
    keywords = [options.keyword] if isinstance(options.keyword, str) else options.keyword or [""]
    # A probe is asked three times in a row. Starting it again costs seconds, and keeping it 450 MB.
    settings = dataclasses.replace(settings, keep_warm=len(builds) <= _KEPT_WARM)
    with Lab(builds, settings, progress) as lab:
        found = collect(project, lab, builds, frontends, targets, known)
        tasks = [
            task
            for task in found.tasks
            if any(one.casefold() in task.key.case.casefold() for one in keywords)
        ]
        if unmatched := project.unmatched({task.key.case.removeprefix(f"{SUITE}/") for task in found.tasks}):
            raise BadInput(
                f"pytest finds no test in {', '.join(str(project.root / one) for one in unmatched)}."
            )
        if not tasks:
            raise BadInput(f"-k '{' '.join(keywords)}' matches no test.")
        record = lab.record(tasks, shard, found.settled)
    return with_recorded(record, []) if out is None else update_report(out, record, [])
