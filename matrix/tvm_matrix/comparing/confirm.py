"""Reruns both sides of each change in fresh processes, to tell a change from a cell that varies."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.comparing.changes import CLAIMS, Change, memory_limit, seconds_taken, time_limit
from tvm_matrix.comparing.comparison import Comparison, Side
from tvm_matrix.comparing.originals import backend_of, find_build, find_cases, require_installed
from tvm_matrix.errors import MatrixError, Unavailable
from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.judge.numeric import first_mismatch
from tvm_matrix.model import VERDICTS, Case, Cell, CellKey, Observation
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import (
    DEFAULT_CUDA_ARCH,
    DEFAULT_MEMORY_MIB,
    DEFAULT_SECONDS,
    Settings,
    available_cores,
)

# Results are untrusted, and must not make a rerun wait or grow without end.
_MAX_SECONDS = 7200.0
_MAX_MIB = 2**20
_State: TypeAlias = Literal["stable", "varies", "unknown"]


@dataclass(frozen=True)
class Reruns:
    count: int
    jobs: int = field(default_factory=available_cores)
    case_roots: Sequence[Path] = ()
    progress: Progress = field(default_factory=Progress)


class Stability(NamedTuple):
    state: _State
    detail: str = ""


class _Limits(NamedTuple):
    seconds: float
    memory_mib: int
    # The endings whose limit is the run's own. Any other limit is a guess.
    known: frozenset[str]


class _Job(NamedTuple):
    cell: Cell
    case: Case
    limits: _Limits
    # Whether the change is one of the message's grade.
    graded: bool

    @property
    def task(self) -> Task:
        case = self.case.model_copy(update={"timeout": self.limits.seconds})
        return Task(case, self.cell.build, self.cell.frontend, self.cell.target)


def confirm(comparison: Comparison, reruns: Reruns) -> Comparison:
    claims = comparison.of_kind(*CLAIMS)
    cases = (
        find_cases((change.case for change in claims), reruns.case_roots) if claims and reruns.count else {}
    )
    findings = []
    for index, side in enumerate((comparison.old, comparison.new)):
        jobs = {
            change.cells[index].key: _Job(
                change.cells[index], case, _limits(case, change.cells), change.kind.startswith("message")
            )
            for change in claims
            if (case := cases.get(change.case.id))
        }
        findings.append(_rerun_side(side, list(jobs.values()), reruns))
    missing = Stability("unknown", "the case is not at hand" if reruns.count else "reruns were turned off")

    def settle(change: Change) -> Change:
        if change.kind not in CLAIMS:
            return change
        pairs = zip(change.cells, findings, strict=True)
        return conclude(change, *(found.get(cell.key, missing) for cell, found in pairs))

    return comparison._replace(changes=tuple(map(settle, comparison.changes)))


def conclude(change: Change, old: Stability, new: Stability) -> Change:
    def details(state: str) -> str:
        if old == new:
            return f"Both sides: {old.detail}."
        named = (("Old side", old), ("New side", new))
        return " ".join(f"{name}: {finding.detail}." for name, finding in named if finding.state == state)

    if "varies" in (old.state, new.state):
        return change._replace(kind="flaky", detail=details("varies"))
    if "unknown" in (old.state, new.state):
        return change._replace(confirmation="unconfirmed", detail=details("unknown"))
    return change._replace(confirmation="confirmed")


def _limits(case: Case, cells: tuple[Cell, Cell]) -> _Limits:
    """Both sides get the limit that one of them hit, so that a tighter limit is not blamed on TVM."""
    took = max(map(seconds_taken, cells))
    seconds, memory = (max(limit(cell) or 0 for cell in cells) for limit in (time_limit, memory_limit))
    return _Limits(
        min(seconds or max(case.timeout or DEFAULT_SECONDS, 3 * took), _MAX_SECONDS),
        math.ceil(min(memory or DEFAULT_MEMORY_MIB, _MAX_MIB)),
        frozenset(ending for ending, limit in (("timeout", seconds), ("memory", memory)) if limit),
    )


def _rerun_side(side: Side, jobs: list[_Job], reruns: Reruns) -> dict[CellKey, Stability]:
    groups: defaultdict[tuple[int, str | None, str], list[_Job]] = defaultdict(list)
    for job in jobs:
        arch = side.build.cuda_arch_for(job.cell.target) or DEFAULT_CUDA_ARCH
        groups[job.limits.memory_mib, job.case.program.extra, arch].append(job)
    findings: dict[CellKey, Stability] = {}
    for (memory_mib, extra, arch), group in groups.items():
        try:
            findings |= _rerun_group(side, group, memory_mib, extra, arch, reruns)
        except MatrixError as error:
            findings |= {job.cell.key: Stability("unknown", str(error).rstrip(".")) for job in group}
    return findings


def _rerun_group(
    side: Side, jobs: list[_Job], memory_mib: int, extra: str | None, arch: str, reruns: Reruns
) -> dict[CellKey, Stability]:
    info = side.build
    build = find_build(info)
    require_installed(build, extra)
    settings = Settings(
        backend=backend_of(build),
        jobs=reruns.jobs,
        memory_mib=memory_mib,
        cuda_arch=arch,
        fresh=True,
    )
    tasks = [job.task for job in jobs]
    seen: defaultdict[CellKey, list[Observation]] = defaultdict(list)
    reruns.progress.say(f"Rerunning the cells of {info.id} that changed: {len(jobs)}.")
    with Lab([build], settings, reruns.progress) as lab:
        # The first cell identifies the install, before time is spent on the others.
        for batch in filter(None, [tasks[:1], tasks[1:], *[tasks] * (reruns.count - 1)]):
            for key, observation in lab.observe(batch).items():
                seen[key].append(observation)
            here = lab.build_info(info.id)
            if here.install != info.install:
                raise Unavailable("its install has changed since" if here.install else "its install is gone")
    return {job.cell.key: _stability(side, job, seen[job.cell.key]) for job in jobs}


def _stability(side: Side, job: _Job, observations: list[Observation]) -> Stability:
    cell, record = job.cell, side.record
    if cell.provenance and cell.provenance.install != side.build.install:
        return Stability("unknown", "it was measured on an earlier install")
    expectation = (record and record.expectations.get(cell.case)) or job.case.expectation
    for observation in observations:
        again = judge_cell(cell.key, job.case.info, expectation, side.build, observation)
        if again.outcome == cell.outcome:
            if job.graded and again.grade != cell.grade:
                return Stability("varies", f"grade {cell.grade} was recorded, and a rerun gave {again.grade}")
            continue
        if again.outcome not in VERDICTS or cell.outcome not in VERDICTS:
            return Stability("unknown", f"a rerun here gave {again.outcome} for {cell.outcome}")
        if observation.ending in ("timeout", "memory"):
            state: _State = "varies" if observation.ending in job.limits.known else "unknown"
            return Stability(
                state, f"{cell.outcome} was recorded, and a rerun hit the limit of {observation.detail}"
            )
        return Stability("varies", f"{cell.outcome} was recorded, and a rerun gave {again.outcome}")
    outputs = [seen.outputs for seen in observations if seen.outputs is not None]
    differing = (
        first_mismatch(outputs[0], other, expectation.rtol, expectation.atol) for other in outputs[1:]
    )
    if cell.outcome == "wrong" and not job.case.info.invalid and any(differing):
        return Stability("varies", "the wrong values differ from run to run")
    return Stability("stable")
