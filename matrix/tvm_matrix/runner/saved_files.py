"""The second half of the suite `saved`: every build of the run reads every file that was written."""

from collections.abc import Callable, Iterator, Sequence

from tvm_matrix.files import digest
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Case, CellKey, Frontend, Observation
from tvm_matrix.runner.plan import Task
from tvm_matrix.suites.saved_suite import reading_case

Observed = dict[CellKey, Observation]


def with_readings(
    tasks: Sequence[Task], observations: Observed, observe: Callable[[Sequence[Task]], Observed]
) -> tuple[Sequence[Task], Observed]:
    """Both, with the cells that read. A file that its writer failed on is given to no reader."""
    writings = [task for task in tasks if task.case.program.saved and task.key in observations]
    if not writings:
        return tasks, observations
    readings = [
        reading
        for case in _reading_cases(writings, observations)
        for reading in _readers(case, writings, observations)
    ]
    read = observe([_told_apart_by_file(task) for task in readings]) if readings else {}
    written = {task.key: observations[task.key].model_copy(update={"file": None}) for task in writings}
    return [*tasks, *readings], observations | written | read


def _reading_cases(writings: Sequence[Task], observations: Observed) -> list[Case]:
    cases = {}
    for task in writings:
        seen = observations[task.key]
        if seen.file and decide(task.case.info, task.case.expectation, seen).outcome == "pass":
            case = reading_case(task.case, task.build, task.frontend, seen.file)
            cases[case.info.id] = case
    return list(cases.values())


def _readers(case: Case, writings: Sequence[Task], observations: Observed) -> Iterator[Task]:
    """One cell for each build: in the frontend that wrote the file, if the build has it."""
    assert case.info.saved
    lanes: dict[str, list[Task]] = {}
    for task in writings:
        if task.case.info.saved and task.case.info.saved.form == case.info.saved.form:
            lanes.setdefault(task.build, []).append(task)
    wanted: Frontend = case.info.saved.frontend or "relax"
    for own in lanes.values():
        if able := [task for task in own if task.frontend in case.info.frontends]:
            best = max(
                able, key=lambda one: (observations[one.key].ending != "absent", one.frontend == wanted)
            )
            yield best._replace(case=case)


def _told_apart_by_file(task: Task) -> Task:
    """The cache goes by the digest, and another install of the writer may write another file."""
    return task._replace(
        case=task.case.with_info(digest=digest(task.case.program.model_dump_json().encode()))
    )
