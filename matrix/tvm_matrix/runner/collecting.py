"""Asks pytest on each build which tests a project has, and plans a cell for each of them on every build.

Each file is imported in a process of its own, so one that crashes or hangs there costs only its own tests.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tvm_matrix.catalog.builds import Build
from tvm_matrix.model import FRONTENDS, Frontend, Observation, Target
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Observed, Task, plan
from tvm_matrix.suites.project_tests import ProjectTests


class Collected(NamedTuple):
    tasks: list[Task]
    # The cells of tests whose file did not import on their build. They need no run of their own.
    settled: Observed


def collect(
    project: ProjectTests,
    lab: Lab,
    builds: Sequence[Build],
    frontends: Sequence[Frontend],
    targets: Sequence[Target],
    known_tests: Collection[str] = (),
) -> Collected:
    """`known_tests` name the tests of a file that no build imports better than its text can."""
    columns = _columns(project, lab, builds, frontends, targets)
    working = [column for column, seen in columns if seen.ending == "returned"]
    files = (
        sorted({file for _, seen in columns for file in seen.items}) if working else project.likely_files()
    )
    listings = {file: project.finding_tests(file) for file in files}
    listed = lab.observe(
        [column._replace(case=case) for case in listings.values() for column in working], counted=False
    )
    used = [name for name in FRONTENDS if any(column.frontend == name for column, _ in columns)]
    found = Collected([], {})
    for file, listing in listings.items():
        answers = [(column, listed.get(column._replace(case=listing).key, seen)) for column, seen in columns]
        imported = [seen for _, seen in answers if seen.ending == "returned"]
        tests = [test for seen in imported for test in seen.items]
        if not imported:
            tests = [test for test in known_tests if test.partition("::")[0] == file] or project.likely_tests(
                file
            )
        for test in filter(project.selects, dict.fromkeys(tests)):
            case = project.case_of(test, used)
            for column, seen in answers:
                found.tasks.append(task := column._replace(case=case))
                if seen.ending != "returned":
                    found.settled[task.key] = seen.model_copy(update={"items": {}})
    return found


def _columns(
    project: ProjectTests,
    lab: Lab,
    builds: Sequence[Build],
    frontends: Sequence[Frontend],
    targets: Sequence[Target],
) -> list[tuple[Task, Observation]]:
    """A test belongs to no frontend, so it runs once on each build, in the column of the build's newest."""
    case, chosen = project.finding_files(), []
    for build in builds:
        has = [name for name in frontends if name in (build.frontends or FRONTENDS)]
        chosen += plan([case], [build.id], (has or frontends)[-1:], targets)
    seen = lab.observe(chosen, counted=False)
    # Only its probe can tell that an attached install has no Relax.
    again = [task._replace(frontend=frontends[0]) for task in chosen if seen[task.key].ending == "absent"]
    seen |= lab.observe(again, counted=False) if again else {}
    return [
        (task, seen[task.key])
        for task in {(one.build, one.target): one for one in (*chosen, *again)}.values()
    ]
