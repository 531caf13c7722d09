"""Gets a cell's observation on one build from the cache, a shared child, or a child of its own."""

from collections.abc import Sequence

from tvm_matrix.environments.backend import Say
from tvm_matrix.errors import Broken
from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import (
    DEFAULT_SECONDS,
    HOST_TARGET,
    TARGET_INFO,
    Case,
    CellKey,
    Lane,
    Observation,
    Outcome,
    Pipeline,
)
from tvm_matrix.runner.canary_check import canary_problem
from tvm_matrix.runner.cell_cache import CellCache
from tvm_matrix.runner.compile_only import until_compiled
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Limits, Request, Timed
from tvm_matrix.runner.repeats import observe_steadily
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB

# onnx, numpy and TVM each copy a model's weights, some of them more than once.
_COPIES_OF_WEIGHTS = 8
# A slower cell gains nothing from a shared child, and would hang twice.
_SHARED_SECONDS = 10


class Observer:
    def __init__(self, install: InstalledBuild) -> None:
        self.install, self._settings = install, install.settings
        self._cache = CellCache(install)
        # Every cell of a lane gets this observation if the lane's canaries did not pass.
        self._problems: dict[Lane, Observation | None] = {}
        # These `cuda` cells were taken from the same case's `cuda-sim` cell. The keys are the cache's.
        self._compiled_already: dict[str, Observation] = {}
        # A wrong result in the shared child counts as the repeat that tells whether a cell is flaky.
        self._when_shared: dict[CellKey, Outcome] = {}

    def prepare(self, tasks: Sequence[Task], canaries: Sequence[Case], say: Say) -> None:
        """Prepare the build, and run the canaries on each lane that the tasks use."""
        install = self.install
        install.prepare(tasks, say)
        with install.noting_failure(say):
            lanes = {task.lane for task in tasks if install.wants(task) and not install.obstacle(task)}
            for lane in (*sorted({Lane(lane.frontend, HOST_TARGET) for lane in lanes}), *sorted(lanes)):
                if lane not in self._problems:
                    self._check(lane, canaries, say)

    def known_answer(self, task: Task) -> Observation | None:
        """Returns what can be said of a cell without running it."""
        if obstacle := self.install.obstacle(task) or self._problems.get(task.lane):
            return obstacle
        return None if self._settings.fresh else self._cache.get(task, self._limits(task.case))

    def observe(self, task: Task, limits: Limits | None = None) -> Observation:
        limits = limits or self._limits(task.case)
        request = self._request(task, limits)
        seen = self._compiled_already.pop(self._cache.key(task, limits), None) or observe_steadily(
            task.case, lambda: self.install.attempt(request), self._when_shared.pop(task.key, None)
        )
        return self._keep(task, limits, seen)

    def may_share(self, task: Task) -> bool:
        on_this_machine = task.frontend == "relax" and not TARGET_INFO[task.target].uses_card
        return on_this_machine and task.case.may_share_a_child and not self._settings.fresh

    def pass_in_shared_child(self, task: Task) -> Observation | None:
        """Returns the observation if the cell passes there. Any other verdict needs `observe`."""
        limits = self._limits(task.case)
        shorter = limits.model_copy(update={"seconds": min(limits.seconds / 2, _SHARED_SECONDS)})
        seen = self.install.attempt(self._request(task, shorter, shared=True))
        outcome = decide_case(task.case, seen).outcome
        if outcome == "wrong":
            self._when_shared[task.key] = outcome
        return self._keep(task, limits, seen) if outcome == "pass" else None

    def time_round(self, task: Task, pipeline: Pipeline) -> Observation:
        """Returns an observation whose `timing` holds one round. It is never cached."""
        limits = self._limits(task.case)
        # A round runs the program at least twice.
        request = self._request(task, limits.model_copy(update={"seconds": limits.seconds * 3}))
        timed = Timed(cpu=self._settings.cpu, threads=self._settings.threads, pipeline=pipeline)
        return self.install.attempt(request.model_copy(update={"timed": timed, "warm": True}))

    def _check(self, lane: Lane, canaries: Sequence[Case], say: Say) -> None:
        """Raises Broken if a canary fails on the CPU, which condemns the whole build."""
        build = self.install.build.id
        problem = self._problems[lane] = canary_problem(build, lane, canaries, self._cache.get, self.observe)
        if problem and lane.target == HOST_TARGET:
            raise Broken(problem.detail)
        if problem and problem.ending == "harness":
            say(f"{build}: {lane.label} is broken. {problem.detail}")

    def _keep(self, task: Task, limits: Limits, seen: Observation) -> Observation:
        self._cache.put(task, limits, seen)
        real = TARGET_INFO[task.target].simulates
        if real and not (self.install.info.gpu or self._settings.fresh):
            why_not_run = self.install.installation.gpu_unusable or ""
            if compiled := until_compiled(seen, why_not_run):
                self._compiled_already[self._cache.key(task._replace(target=real), limits)] = compiled
        return seen

    def _limits(self, case: Case) -> Limits:
        settings, weights = self._settings, case.program.stored_weights
        memory_bytes = settings.memory_mib << 20
        if weights and settings.memory_mib == DEFAULT_MEMORY_MIB:
            memory_bytes += _COPIES_OF_WEIGHTS * weights.size
        return Limits(seconds=settings.timeout or case.timeout or DEFAULT_SECONDS, memory_bytes=memory_bytes)

    def _request(self, task: Task, limits: Limits, shared: bool = False) -> Request:
        return Request(
            program=task.case.program,
            frontend=task.frontend,
            target=task.target,
            limits=limits,
            cuda_arch=self.install.info.cuda_arch or self._settings.cuda_arch,
            warm=not self._settings.fresh,
            shared=shared,
        )
