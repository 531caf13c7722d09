"""Makes the cells of the suite `saved` in which every build of the run reads every file that was written."""

from collections.abc import Iterator, Sequence

from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import Case, Frontend
from tvm_matrix.programs.saved import reading_case
from tvm_matrix.runner.plan import Observed, Task


def reading_tasks(writings: Sequence[Task], observations: Observed) -> Iterator[Task]:
    """A file that its writer failed on is given to no reader."""
    cases = {}
    for task in writings:
        seen = observations[task.key]
        if seen.items and decide_case(task.case, seen).outcome == "pass":
            case = reading_case(task.case, task.build, task.frontend, seen.items["file"])
            cases[case.info.id] = case
    for case in cases.values():
        yield from _readers(case, writings, observations)


def _readers(case: Case, writings: Sequence[Task], observations: Observed) -> Iterator[Task]:
    """Each build reads the file once, in the frontend that wrote the file, if the build has it."""
    assert case.info.saved
    by_build: dict[str, list[Task]] = {}
    for task in writings:
        if task.case.info.saved and task.case.info.saved.form == case.info.saved.form:
            by_build.setdefault(task.build, []).append(task)
    wanted: Frontend = case.info.saved.frontend or "relax"
    for own in by_build.values():
        if able := [task for task in own if task.frontend in case.info.frontends]:
            best = max(
                able, key=lambda one: (observations[one.key].ending != "absent", one.frontend == wanted)
            )
            yield best._replace(case=case)
