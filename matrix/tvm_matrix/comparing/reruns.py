"""This module reruns changed cells in fresh processes, on the very installs that they were measured on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tvm_matrix.comparing.changes import Change, memory_limit, seconds_taken, time_limit
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.sides import Side
from tvm_matrix.errors import MatrixError, Unavailable
from tvm_matrix.model import DEFAULT_SECONDS, Case, Cell, CellKey
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import (
    DEFAULT_CUDA_ARCH,
    DEFAULT_MEMORY_MIB,
    Settings,
    available_cores,
)

# Results are untrusted, and must not make a rerun wait or grow without end.
_MAX_SECONDS = 7200.0
_MAX_MIB = 2**20


@dataclass(frozen=True)
class Reruns:
    count: int
    jobs: int = field(default_factory=available_cores)
    case_roots: Sequence[Path] = ()
    progress: Progress = field(default_factory=Progress)


class Repeats(NamedTuple):
    """What the reruns of one cell gave or, if there were none, what prevented them."""

    cells: tuple[Cell, ...] = ()
    obstacle: str = ""


class _Setup(NamedTuple):
    """What cells must have in common to be rerun together."""

    memory_mib: int
    extra: str | None
    cuda_arch: str


def rerun_side(
    comparison: Comparison, changes: Sequence[Change], which: Literal["old", "new"], reruns: Reruns
) -> dict[CellKey, Repeats]:
    """Reruns one side of each change, and gives the outcome for every one of those cells."""
    if not changes:
        return {}
    # These imports are late, here and below, because most comparisons rerun nothing.
    from tvm_matrix.comparing.rerun_sources import find_cases

    side, index = (comparison.old, 0) if which == "old" else (comparison.new, 1)
    wanted = [side.cases[change.case.id] for change in changes]
    cases = find_cases(wanted, reruns.case_roots) if reruns.count else {}
    found: dict[CellKey, Repeats] = {}
    groups: defaultdict[_Setup, dict[CellKey, Task]] = defaultdict(dict)
    for change in changes:
        cell, case = change.cells[index], cases.get(change.case.id)
        if case is None:
            found[cell.key] = Repeats((), "the case is not at hand" if reruns.count else "reruns are off")
        elif cell.provenance and cell.provenance.install != side.build.install:
            found[cell.key] = Repeats((), "it was measured on an earlier install")
        else:
            arch = side.build.cuda_arch_for(cell.target) or DEFAULT_CUDA_ARCH
            setup = _Setup(_memory_for(change), case.extra, arch)
            timed = case.model_copy(update={"timeout": _seconds_for(change, case)})
            groups[setup][cell.key] = Task(timed, cell.build, cell.frontend, cell.target)
    for setup, tasks in groups.items():
        try:
            found |= _rerun_group(side, tasks, setup, reruns)
        except MatrixError as error:
            found |= dict.fromkeys(tasks, Repeats((), str(error).rstrip(".")))
    return found


def _seconds_for(change: Change, case: Case) -> float:
    """Returns the limit that a side hit, unless the other took longer: a tight limit is no fault of TVM."""
    took = max((seconds_taken(cell) for cell in change.cells if cell.outcome != "timeout"), default=0)
    hit = max(time_limit(cell) or 0 for cell in change.cells)
    return min(hit if hit > took else max(case.timeout or DEFAULT_SECONDS, 3 * took), _MAX_SECONDS)


def _memory_for(change: Change) -> int:
    hit = max(memory_limit(cell) or 0 for cell in change.cells)
    return math.ceil(min(hit or DEFAULT_MEMORY_MIB, _MAX_MIB))


def _rerun_group(
    side: Side, by_key: dict[CellKey, Task], setup: _Setup, reruns: Reruns
) -> dict[CellKey, Repeats]:
    from tvm_matrix.comparing.rerun_sources import find_build
    from tvm_matrix.environments.choice import choose_backend
    from tvm_matrix.judge.cells import judge_cell
    from tvm_matrix.runner.lab import Lab

    info, tasks = side.build, list(by_key.values())
    build = find_build(info)
    # Whatever ran in a container is found as an image.
    backend = "docker" if build.image else "local"
    if choose_backend(backend, None).pending_work(build, setup.extra):
        raise Unavailable("its install is gone")
    settings = Settings(
        backend=backend, jobs=reruns.jobs, memory_mib=setup.memory_mib, cuda_arch=setup.cuda_arch, fresh=True
    )
    cells: defaultdict[CellKey, list[Cell]] = defaultdict(list)
    reruns.progress.say(f"Rerunning the cells of {info.id} that changed: {len(tasks)}.")
    with Lab([build], settings, reruns.progress) as lab:
        # The first cell identifies the install, before time is spent on the others.
        for batch in filter(None, [tasks[:1], tasks[1:], *[tasks] * (reruns.count - 1)]):
            for key, observation in lab.observe(batch).items():
                case = by_key[key].case
                expectation = side.matrix.expectation(key.case) or case.expectation
                cells[key].append(judge_cell(key, case.info, expectation, info, observation))
            here = lab.build_info(info.id)
            if here.install != info.install:
                raise Unavailable("its install has changed since" if here.install else "its install is gone")
    return {key: Repeats(tuple(cells[key])) for key in by_key}
