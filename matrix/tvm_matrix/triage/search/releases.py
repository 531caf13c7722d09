"""Bisects across the builds that --tvm names."""

from collections.abc import Callable, Sequence

from tvm_matrix.catalog.builds import Build, catalog, release_order
from tvm_matrix.model import BuildInfo, Case, Lane
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.search.bisection import Step, Transition, find_changes
from tvm_matrix.triage.search.trials import Trial, run_tasks


def bisect_releases(
    lab: Lab,
    builds: Sequence[Build],
    case: Case,
    line: Lane,
    run: Callable[[Lab, list[Task]], list[Trial]] = run_tasks,
) -> tuple[list[Transition], list[Trial]]:
    """The changes, and the cells that were tried on the way. `builds` stand oldest first."""
    row = [build.id for build in builds if not build.frontends or line.frontend in build.frontends]
    trials = []

    def measure(index: int) -> Step:
        trials.extend(run(lab, [Task(case, row[index], *line)]))
        return Step(lab.build_info(row[index]), trials[-1].cell)

    return (find_changes(len(row), measure) if row else []), trials


def releases_between(older: BuildInfo, newer: BuildInfo) -> list[str]:
    if not (older.release and newer.release):
        return []
    low, high = release_order(older)[0], release_order(newer)[0]
    inside = (build.release for build in catalog().values() if low < release_order(build)[0] < high)
    return list(dict.fromkeys(filter(None, inside)))


def pins_the_release(older: BuildInfo, newer: BuildInfo) -> bool:
    """Whether a difference between these two builds is a change in `newer` itself."""
    return "third-party" not in (older.kind, newer.kind) and not releases_between(older, newer)
