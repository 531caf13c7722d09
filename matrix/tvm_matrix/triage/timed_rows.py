"""`try --time`: gives the cells of a row their timings."""

from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.answering import Row
from tvm_matrix.triage.search.trials import judged


def with_timings(lab: Lab, row: Row) -> Row:
    tasks = [Task(trial.case, trial.cell.build, *trial.cell.lane) for trial in row.trials]
    seen = lab.with_timings(tasks, {trial.cell.key: trial.observation for trial in row.trials})
    return row._replace(trials=[judged(lab, task, seen[task.key]) for task in tasks])
