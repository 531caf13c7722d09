"""One installed build with its probes: checks that it is sound, and observes cells on it."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache

from tvm_matrix import simulator
from tvm_matrix.catalog.builds import Build
from tvm_matrix.environments.backend import Backend, Environment, Say
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.files import digest
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import (
    HOST_TARGET,
    TARGET_INFO,
    Case,
    CellKey,
    Frontend,
    Lane,
    Observation,
    Outcome,
    Pipeline,
)
from tvm_matrix.runner.build_names import names_key
from tvm_matrix.runner.compile_only import until_compiled
from tvm_matrix.runner.outside import may_read_outside
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Installation, Limits, Listing, Request, Timed, probe_digest
from tvm_matrix.runner.probe_pool import ProbePool
from tvm_matrix.runner.provenance import describe_build
from tvm_matrix.runner.refusals import Refusals
from tvm_matrix.runner.repeats import observe_steadily
from tvm_matrix.runner.script_packages import ScriptPackages
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB, DEFAULT_SECONDS, Settings
from tvm_matrix.store.cache import Cache

# onnx, numpy and TVM each copy a model's weights, some of them more than once.
_COPIES_OF_WEIGHTS = 8

# A slower cell gains nothing from a shared child, and would hang twice.
_SHARED_SECONDS = 10
# A failure that takes longer costs more to repeat than sharing saves.
_SLOW_FAILURE_SECONDS = 1


class InstalledBuild:
    def __init__(self, build: Build, extra: str | None, settings: Settings, gpu: bool) -> None:
        self.build, self.extra = build, extra
        self.info = build.info().model_copy(update={"measured": datetime.now(UTC).date().isoformat()})
        self._settings, self._gpu = settings, gpu
        self._observations = Cache("observations", Observation)
        self._probes = ProbePool(settings, gpu)
        # Apart, because a process has one CUDA driver, and other cells must not see the simulated device.
        self._simulating = ProbePool(settings, gpu=False, stand_in=True)
        self._identity = ""
        self._plain: Environment | None = None
        self._packages = ScriptPackages(build)
        # What every cell of a lane gets if its canaries do not pass.
        self._checked: dict[Lane, Observation | None] = {}
        # Cells that their simulated twins have answered, by their keys in the cache.
        self._answered: dict[str, Observation] = {}
        self._not_worth_sharing: set[tuple[Lane, tuple[str, ...]]] = set()
        self._refusals = Refusals()
        self._when_shared: dict[CellKey, Outcome] = {}

    def provision(self, backend: Backend, say: Say) -> None:
        if self._probes.environment is None and self.info.status == "ready":
            with self._noting_failure(say):
                environment = self._probes.environment = backend.provision(self.build, self.extra, say)
                self._simulating.environment = self._plain = environment
                found = {"backend": environment.backend, "location": environment.location}
                self.info = self.info.model_copy(update=found)

    def prepare(
        self, tasks: Sequence[Task], canaries: Callable[[], list[Case]], say: Say, jobs: int = 1
    ) -> None:
        """Identify the build, and run the canaries for each frontend and target that the tasks use.

        `jobs` is how many would work on the build at once if none of its cells were cached.
        """
        if self._probes.environment is None or self.info.status != "ready":
            return
        with self._noting_failure(say):
            if self._probes.installation is None:
                self._identify(self._probes.environment, jobs)
                if self.extra is None:
                    key = names_key(self.build, self.info.install or "", self.list_names, say)
                    self.info = self.info.model_copy(update={"names": key})
            self._add_packages(tasks, say)
            used = {task.lane for task in tasks if self.wants(task) and self._lacks(task) is None}
            # The CPU goes first, so that a fault of the whole build is not put down to another target.
            for lane in (*sorted({Lane(lane.frontend, HOST_TARGET) for lane in used}), *sorted(used)):
                if lane not in self._checked:
                    problem = self._checked[lane] = self._run_canaries(canaries(), lane)
                    if problem and lane.target == HOST_TARGET:
                        raise Broken(problem.detail)
                    if problem and problem.ending == "harness":
                        say(f"{self.build.id}: {lane.label} is broken. {problem.detail}")

    def wants(self, task: Task) -> bool:
        """Whether the cell belongs in the run. Known once the build is prepared."""
        beside_a_card = TARGET_INFO[task.target].simulates and self.info.gpu
        return not (beside_a_card and self._settings.simulate_only_without_gpu)

    def known_answer(self, task: Task) -> Observation | None:
        """What can be said of a cell without running it."""
        if self.info.frontends and task.frontend not in self.info.frontends:
            return _absent(task.frontend)
        if self.info.status != "ready":
            return Observation(
                ending="harness" if self.info.status == "broken" else "unavailable", detail=self.info.detail
            )
        return self._lacks(task) or (
            None if self._settings.fresh else self._cached(task, self._limits(task.case))
        )

    def observe(self, task: Task, limits: Limits | None = None) -> Observation:
        limits = limits or self._limits(task.case)
        request, probes = self._request(task, limits), self._probes_for(task)
        known = self._answered.pop(self._cache_key(task, limits), None) or self._refusals.confirmed(task.key)
        observation = known or observe_steadily(
            task.case, lambda: probes.attempt(request), self._when_shared.pop(task.key, None)
        )
        self._refusals.saw_alone(task.key, observation)
        self._answer_twin(task, limits, observation)
        # Whether this install of ours has the simulator is no part of the key.
        no_simulator = TARGET_INFO[task.target].simulates and observation.ending == "unavailable"
        if (
            not no_simulator
            and decide(task.case.info, task.case.expectation, observation).outcome != "broken"
        ):
            self._observations.put(self._cache_key(task, limits), observation)
        return observation

    def time_round(self, task: Task, pipeline: Pipeline) -> Observation:
        """Its `timing` holds that one round. It is never cached."""
        limits = self._limits(task.case)
        # A round runs the program at least twice.
        request = self._request(task, limits.model_copy(update={"seconds": limits.seconds * 3}))
        timed = Timed(cpu=self._settings.cpu, threads=self._settings.threads, pipeline=pipeline)
        return self._probes.attempt(request.model_copy(update={"timed": timed, "warm": True}))

    def may_share(self, task: Task) -> bool:
        on_this_machine = task.frontend == "relax" and not TARGET_INFO[task.target].uses_card
        return on_this_machine and _leaves_no_trace(task.case) and not self._settings.fresh

    def pass_in_shared_child(self, task: Task) -> Observation | None:
        """The observation if the cell passes there. Any other verdict needs `observe`."""
        # A cell that fails runs twice, and tests of the same operators often fail together.
        family = task.lane, task.case.info.operators
        if family in self._not_worth_sharing:
            return None
        limits, started = self._limits(task.case), time.monotonic()
        stricter = limits.model_copy(update={"seconds": min(limits.seconds / 2, _SHARED_SECONDS)})
        observation = self._probes_for(task).attempt(self._request(task, stricter, shared=True))
        outcome = decide(task.case.info, task.case.expectation, observation).outcome
        if outcome == "wrong":
            self._when_shared[task.key] = outcome
        if outcome != "pass":
            self._refusals.saw_in_shared_child(task.key, observation)
            if outcome == "wrong" or time.monotonic() - started > _SLOW_FAILURE_SECONDS:
                self._not_worth_sharing.add(family)
            return None
        self._answer_twin(task, limits, observation)
        self._observations.put(self._cache_key(task, limits), observation)
        return observation

    def list_names(self, with_entries: bool) -> Listing:
        return self._probes.list_names(with_entries)

    @property
    def has_idle_probe(self) -> bool:
        return self._probes.has_idle or self._simulating.has_idle

    def release_probes(self) -> None:
        self._probes.release_idle()
        self._simulating.release_idle()

    def close(self) -> None:
        self._probes.close()
        self._simulating.close()

    def _add_packages(self, tasks: Sequence[Task], say: Say) -> None:
        found = self._probes.installation
        assert found and self._plain
        programs = (task.case.program for task in tasks if task.frontend in found.frontends)
        if environment := self._packages.provide(programs, self._plain, found, say):
            self._probes.environment = self._simulating.environment = environment
            self.release_probes()

    def _probes_for(self, task: Task) -> ProbePool:
        assert self._probes.installation
        apart = TARGET_INFO[task.target].simulates and not self._probes.installation.stand_in
        return self._simulating if apart else self._probes

    def _answer_twin(self, task: Task, limits: Limits, observation: Observation) -> None:
        assert self._probes.installation
        real = TARGET_INFO[task.target].simulates
        if not real or self.info.gpu or self._settings.fresh:
            return
        if answer := until_compiled(observation, self._probes.installation.gpu_unusable or ""):
            self._answered[self._cache_key(task._replace(target=real), limits)] = answer

    @contextlib.contextmanager
    def _noting_failure(self, say: Say) -> Iterator[None]:
        try:
            yield
        except (Unavailable, Broken) as error:
            status = "not-run" if isinstance(error, Unavailable) else "broken"
            self.info = self.info.model_copy(update={"status": status, "detail": str(error)})
            if not self._probes.closed:
                say(f"{self.build.id} is {status}. {error}")

    def _identify(self, environment: Environment, jobs: int) -> None:
        known = Cache("installations", Installation)
        key = digest(environment.key, environment.machine, probe_digest(), self._gpu)
        found = known.get(key) if environment.key and self._settings.use_cache else None
        if found is None:
            # An attached install is examined on every run, so its cells may well be cached.
            all_will_run = environment.key or not self._settings.use_cache
            found = self._probes.examine(spares=jobs - 1 if all_will_run else 0)
            if environment.key:
                known.put(key, found)
        self._probes.installation = found
        install = digest(environment.key or (found.fingerprint, self.build.env))
        self._identity = digest(probe_digest(), install, found.model_dump(exclude={"fingerprint"}))
        # What `check` may run again: results from elsewhere can name any program.
        for name in (install, digest(install, environment.location)):
            Cache("installs", str).put(name, environment.location or self.build.id)
        arch = None if found.cuda_missing else found.gpu_arch or self._settings.cuda_arch
        own = self.info.model_dump(include={"backend", "location", "measured"})
        self.info = describe_build(self.build, found).model_copy(
            update={**own, "install": install, "cuda_arch": arch}
        )

    def _lacks(self, task: Task) -> Observation | None:
        assert self._probes.installation
        if task.frontend not in self._probes.installation.frontends:
            return _absent(task.frontend)
        if TARGET_INFO[task.target].compiles_cuda and self._probes.installation.cuda_missing:
            return Observation(ending="unavailable", detail=self._probes.installation.cuda_missing)
        return self._packages.lacking(task.case.program) or self._checked.get(task.lane)

    def _run_canaries(self, canaries: list[Case], lane: Lane) -> Observation | None:
        # The user's limits could make a sound build look broken.
        limits = Limits(seconds=DEFAULT_SECONDS, memory_bytes=DEFAULT_MEMORY_MIB << 20)
        for case in canaries if lane.target == HOST_TARGET else canaries[:1]:
            task = Task(case, self.build.id, *lane)
            cached = self._cached(task, limits)
            if cached and decide(case.info, case.expectation, cached).outcome in ("pass", "compiled"):
                continue
            observation = self.observe(task, limits)
            decision = decide(case.info, case.expectation, observation)
            if observation.ending == "unavailable":
                return Observation(ending="unavailable", detail=observation.detail)
            if decision.outcome not in ("pass", "compiled"):
                raised = observation.raised
                cause = (
                    decision.message
                    or observation.signal
                    or (raised and f"{raised.type}: {raised.text[-600:]}")
                )
                where = f"{lane.frontend.title()} ({lane.target})"
                return Observation(
                    ending="harness", detail=f"It fails the canary {case.info.id} on {where}: {cause}"
                )
        return None

    def _limits(self, case: Case) -> Limits:
        seconds = self._settings.timeout or case.timeout or DEFAULT_SECONDS
        memory_bytes = self._settings.memory_mib << 20
        if case.program.weights and self._settings.memory_mib == DEFAULT_MEMORY_MIB:
            memory_bytes += _COPIES_OF_WEIGHTS * case.program.weights.size
        return Limits(seconds=seconds, memory_bytes=memory_bytes)

    def _request(self, task: Task, limits: Limits, shared: bool = False) -> Request:
        return Request(
            program=task.case.program,
            frontend=task.frontend,
            target=task.target,
            limits=limits,
            cuda_arch=self.info.cuda_arch or self._settings.cuda_arch,
            warm=not self._settings.fresh,
            shared=shared,
        )

    def _cached(self, task: Task, limits: Limits) -> Observation | None:
        source = task.case.program.sources.get(task.frontend)
        if source and may_read_outside(source, bool(self.build.install)):
            return None
        return self._observations.get(self._cache_key(task, limits)) if self._settings.use_cache else None

    def _cache_key(self, task: Task, limits: Limits) -> str:
        arch = self.info.cuda_arch if TARGET_INFO[task.target].compiles_cuda else None
        target = (task.target, simulator.digest()) if TARGET_INFO[task.target].simulates else task.target
        identity = self._identity + self._packages.key * bool(task.case.program.script)
        return digest([identity, task.case.info.digest, task.frontend, target, arch, *limits])


def _leaves_no_trace(case: Case) -> bool:
    """Whether it is one of our own small, valid cases, which are models or only build an operator."""
    info, program = case.info, case.program
    ours = info.selector[:1] == ("--suite",) and not (program.tuning or program.weights)
    plain = info.suite == "ops" or (info.suite in ("bugs", "models") and program.kind == "onnx")
    return not info.invalid and (bool(info.edition) or (ours and plain))


@cache
def _absent(frontend: Frontend) -> Observation:
    return Observation(ending="absent", detail=f"This release has no {frontend.title()}.")
