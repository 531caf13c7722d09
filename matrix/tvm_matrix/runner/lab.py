"""Observes cells on several builds at once, installing them while the first ones already run."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Self

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.locks import has_lock_with
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.errors import MatrixError
from tvm_matrix.model import GENERIC_CPU, TARGET_INFO, BuildInfo, Observation, Pipeline, Record
from tvm_matrix.runner.further_cells import with_further_cells
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.observer import Observer
from tvm_matrix.runner.plan import Observed, Shard, Task
from tvm_matrix.runner.progress import Progress, working
from tvm_matrix.runner.schedule import Schedule
from tvm_matrix.runner.settings import Settings
from tvm_matrix.runner.timing import timed
from tvm_matrix.suites.select import canaries


class Lab:
    """A lab is a context manager, and leaving it ends every probe."""

    def __init__(self, builds: Sequence[Build], settings: Settings, progress: Progress | None = None) -> None:
        self._builds = {build.id: build for build in builds}
        self._settings = settings
        self._progress = progress or Progress()
        self._backend = choose_backend(settings.backend, settings.base_image)
        self._observers: dict[tuple[str, str | None, bool], Observer] = {}
        self._deadline = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for observer in self._observers.values():
            observer.install.close()

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """At this monotonic time `observe` raises OutOfTime. Its cells end with the lab, if not before."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = math.inf

    def observe(self, tasks: Sequence[Task], counted: bool = True) -> Observed:
        """Tasks that only prepare a run are not `counted`, since they are none of its cells."""
        on_gpu = {task.build for task in tasks if TARGET_INFO[task.target].uses_card}
        work: dict[Observer, list[Task]] = {}
        for task in tasks:
            # A build is identified by its plain environment, even if no cell runs there.
            work.setdefault(self._observer_of(task.build, None, task.build in on_gpu), [])
            work.setdefault(self._observer_for(task, task.build in on_gpu), []).append(task)
        self._announce([observer.install for observer in work])
        self._progress.expect(len(tasks) if counted else 0)
        return Schedule(work, self._backend, self._settings, self._progress, counted).run(self._deadline)

    def record(
        self, tasks: Sequence[Task], shard: Shard | None = None, settled: Observed | None = None
    ) -> Record:
        """Observe the tasks, or one shard of them, and keep all that is needed to judge them.

        `settled` has the observations that are known without a run.
        """
        self._try_the_cpu(tasks)
        own = [task for task in tasks if shard is None or shard.holds_case(task.key.case)]
        known = {task.key: settled[task.key] for task in own if settled and task.key in settled}
        observations = known | self.observe([task for task in own if task.key not in known])
        tasks, observations = with_further_cells(tasks, observations, self.observe)
        observations = self.with_timings(tasks, observations)
        wanted = {name: one.install.wants for (name, extra, _), one in self._observers.items() if not extra}
        tasks = [task for task in tasks if task.build not in wanted or wanted[task.build](task)]
        builds = {name: self.build_info(name) for name in self._builds}
        for name in {key.build for key in observations if TARGET_INFO[key.target].simulates}:
            builds[name] = builds[name].model_copy(update={"simulated_arch": builds[name].cuda_arch})
        return Record(
            builds=builds,
            cases={task.case.info.id: task.case.info for task in tasks},
            expectations={task.case.info.id: task.case.expectation for task in tasks if task.case.is_made},
            observations=observations,
            pending=frozenset(task.key for task in tasks) - observations.keys(),
            shard=str(shard) if shard else None,
        )

    def with_timings(self, tasks: Sequence[Task], observations: Observed) -> Observed:
        """With `--time`, the observations of these tasks gain their timings."""
        if not self._settings.time:
            return observations
        on_gpu = {task.build for task in tasks if TARGET_INFO[task.target].uses_card}

        def time_round(task: Task, pipeline: Pipeline) -> Observation:
            with working(self._progress, task.build, f"{task.lane}, {pipeline} pipeline"):
                return self._observer_for(task, task.build in on_gpu).time_round(task, pipeline)

        return observations | timed(tasks, observations, time_round, self._settings, self._progress)

    def _try_the_cpu(self, tasks: Sequence[Task]) -> None:
        """Times a canary, so that a misspelt --cpu is refused before the cases have run."""
        if self._settings.cpu not in (GENERIC_CPU, "native"):
            canary = canaries()[0]
            first = list({(task.build, task.lane): task._replace(case=canary) for task in tasks}.values())
            self.with_timings(first, self.observe(first))

    def build_info(self, name: str) -> BuildInfo:
        """The description is whole only once a cell of the build has been observed."""
        installs = [one.install for one in self._observers.values() if one.install.build.id == name]
        if not installs:
            return self._builds[name].info()
        plain = min(installs, key=lambda install: install.extra or "").info
        return plain.model_copy(
            update={"torch": max(install.info.torch or "" for install in installs) or None}
        )

    def _observer_for(self, task: Task, gpu: bool) -> Observer:
        extra, build = task.case.extra, self._builds[task.build]
        if task.case.program.added_packages and not has_lock_with(build, extra):
            extra = None  # it goes on top of the build, with the script's other packages
        if task.case.program.added_packages and task.frontend not in (build.frontends or [task.frontend]):
            extra = None  # nothing will run
        return self._observer_of(task.build, extra, gpu)

    def _observer_of(self, name: str, extra: str | None, gpu: bool) -> Observer:
        key = name, None if self._builds[name].install else extra, gpu
        if key not in self._observers:
            self._observers[key] = Observer(InstalledBuild(self._builds[name], key[1], self._settings, gpu))
        return self._observers[key]

    def _announce(self, installs: list[InstalledBuild]) -> None:
        for install in installs:
            build = install.build
            # Provisioning meets the same problem, and reports it.
            with contextlib.suppress(MatrixError):
                work = install.info.backend is None and self._backend.pending_work(build, install.extra)
                if work:
                    name = f"{build.id} with {install.extra}" if install.extra else build.id
                    self._progress.say(f"To install: {name} ({build.kind}): {build.origin}; {work}.")
