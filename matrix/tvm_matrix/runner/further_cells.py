"""Adds the cells that are known only once a task has run.

A run reports items, such as the file that it wrote or the tests that it collected, in `Observation.items`.
Its kind of program makes tasks of them. Those are observed like any other, so each is cached by itself,
and a crash or a hang costs one of them.
"""

from collections.abc import Callable, Iterable, Sequence

from tvm_matrix.files import digest
from tvm_matrix.model import ProgramKind
from tvm_matrix.runner.plan import Observed, Task
from tvm_matrix.runner.saved_files import reading_tasks

# Each function gets all the observed tasks of its kind, since an item of one build may be a cell of another.
TASK_MAKERS: dict[ProgramKind, Callable[[Sequence[Task], Observed], Iterable[Task]]] = {
    "saved": reading_tasks
}


def with_further_cells(
    tasks: Sequence[Task], observations: Observed, observe: Callable[[Sequence[Task]], Observed]
) -> tuple[list[Task], Observed]:
    """Returns the tasks and their observations, extended by the cells that their items give."""
    further: list[Task] = []
    for kind, make_tasks in TASK_MAKERS.items():
        of_kind = [task for task in tasks if task.case.program.kind == kind and task.key in observations]
        further += make_tasks(of_kind, observations)
    seen = observations | (observe([*map(_keyed_by_program, further)]) if further else {})
    # The cache keeps the items for the next run. In a record, the further cells take their place.
    seen |= {key: one.model_copy(update={"items": {}}) for key, one in seen.items() if one.items}
    return [*tasks, *further], seen


def _keyed_by_program(task: Task) -> Task:
    """The cache goes by a case's digest, and another install may report other data for the same item."""
    program = task.case.program.model_dump_json().encode()
    return task._replace(case=task.case.with_info(digest=digest(program)))
