"""Observes cells on several builds at once, installing them while the first ones already run."""

import bisect
import contextlib
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import cache
from typing import Self

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.locks import has_lock_with
from tvm_matrix.environments.backend import Backend
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.errors import MatrixError
from tvm_matrix.model import GENERIC_CPU, TARGET_INFO, BuildInfo, CellKey, Observation, Pipeline, Record
from tvm_matrix.runner.activity import working
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.plan import Shard, Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.retries import recalled, with_retries
from tvm_matrix.runner.saved_files import with_readings
from tvm_matrix.runner.settings import Settings
from tvm_matrix.runner.threads import in_thread
from tvm_matrix.runner.timing import timed
from tvm_matrix.suites.select import canaries

# A second probe for a build takes as long to start as this many cells take to run.
_WORTH_A_PROBE = 12


class OutOfTime(Exception):
    pass


class Lab:
    """Use as a context manager, which ends every probe."""

    def __init__(self, builds: Sequence[Build], settings: Settings, progress: Progress | None = None) -> None:
        self._builds = {build.id: build for build in builds}
        self._settings = settings
        self._progress = progress or Progress()
        self._backend = choose_backend(settings.backend, settings.base_image)
        self._installs: dict[tuple[str, str | None, bool], InstalledBuild] = {}
        self._deadline = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for install in self._installs.values():
            install.close()

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """At this monotonic time `observe` raises OutOfTime. Its cells end with the lab, if not before."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = math.inf

    def observe(self, tasks: Sequence[Task]) -> dict[CellKey, Observation]:
        on_gpu = {task.build for task in tasks if TARGET_INFO[task.target].uses_card}
        work: dict[InstalledBuild, list[Task]] = {}
        for task in tasks:
            # A build is identified by its plain environment, even if no cell runs there.
            work.setdefault(self._install_of(task.build, None, task.build in on_gpu), [])
            work.setdefault(self._install_for(task, task.build in on_gpu), []).append(task)
        self._announce(list(work))
        self._progress.expect(len(tasks))
        return _Schedule(work, self._backend, self._settings, self._progress).run(self._deadline)

    def record(self, tasks: Sequence[Task], shard: Shard | None = None) -> Record:
        """Observe the tasks, or one shard of them, and keep all that is needed to judge them."""
        self._try_the_cpu(tasks)
        observations = self.observe([task for task in tasks if shard is None or shard.holds(task)])
        observations = self.with_timings(tasks, observations)
        tasks, observations = with_readings(tasks, observations, self.observe)
        wanted = {name: install.wants for (name, extra, _), install in self._installs.items() if not extra}
        tasks = [task for task in tasks if task.build not in wanted or wanted[task.build](task)]
        builds = {name: self.build_info(name) for name in self._builds}
        for name in {key.build for key in observations if TARGET_INFO[key.target].simulates}:
            builds[name] = builds[name].model_copy(update={"simulated_arch": builds[name].cuda_arch})
        return Record(
            builds=builds,
            cases={task.case.info.id: task.case.info for task in tasks},
            expectations={task.case.info.id: task.case.expectation for task in tasks},
            observations=observations,
            pending=frozenset(task.key for task in tasks) - observations.keys(),
            shard=str(shard) if shard else None,
        )

    def with_timings(
        self, tasks: Sequence[Task], observations: dict[CellKey, Observation]
    ) -> dict[CellKey, Observation]:
        """With `--time`, the observations of these tasks gain their timings."""
        if not self._settings.time:
            return observations
        on_gpu = {task.build for task in tasks if TARGET_INFO[task.target].uses_card}

        def time_round(task: Task, pipeline: Pipeline) -> Observation:
            self._progress.at(task.build, f"{task.lane}, {pipeline} pipeline")
            try:
                return self._install_for(task, task.build in on_gpu).time_round(task, pipeline)
            finally:
                self._progress.at(task.build, None)

        return observations | timed(tasks, observations, time_round, self._settings, self._progress)

    def _try_the_cpu(self, tasks: Sequence[Task]) -> None:
        """Times a canary, so that a misspelt --cpu is refused before the cases have run."""
        if self._settings.cpu not in (GENERIC_CPU, "native"):
            canary = canaries()[0]
            first = list({(task.build, task.lane): task._replace(case=canary) for task in tasks}.values())
            self.with_timings(first, self.observe(first))

    def build_info(self, name: str) -> BuildInfo:
        """Whole only once a cell of the build has been observed."""
        installs = [install for install in self._installs.values() if install.build.id == name]
        if not installs:
            return self._builds[name].info()
        plain = min(installs, key=lambda install: install.extra or "").info
        return plain.model_copy(
            update={"torch": max(install.info.torch or "" for install in installs) or None}
        )

    def _install_for(self, task: Task, gpu: bool) -> InstalledBuild:
        extra, build = task.case.program.extra, self._builds[task.build]
        if task.case.program.script and not has_lock_with(build, extra):
            extra = None  # it goes on top of the build, with the script's other packages
        if task.case.program.script and task.frontend not in (build.frontends or [task.frontend]):
            extra = None  # nothing will run
        return self._install_of(task.build, extra, gpu)

    def _install_of(self, name: str, extra: str | None, gpu: bool) -> InstalledBuild:
        key = name, None if self._builds[name].install else extra, gpu
        if key not in self._installs:
            self._installs[key] = InstalledBuild(self._builds[name], key[1], self._settings, gpu)
        return self._installs[key]

    def _announce(self, installs: list[InstalledBuild]) -> None:
        for install in installs:
            build = install.build
            # Provisioning meets the same problem, and reports it.
            with contextlib.suppress(MatrixError):
                if install.info.backend is None and (
                    work := self._backend.pending_work(build, install.extra)
                ):
                    name = f"{build.id} with {install.extra}" if install.extra else build.id
                    self._progress.say(f"To install: {name} ({build.kind}): {build.origin}; {work}.")


class _Schedule:
    """One call of `observe`: a thread that installs, and a thread for each job."""

    def __init__(
        self, work: dict[InstalledBuild, list[Task]], backend: Backend, settings: Settings, progress: Progress
    ) -> None:
        self._work, self._backend, self._settings, self._progress = work, backend, settings, progress
        self._changed = threading.Condition()
        self._reading_cache = threading.Lock()
        self._unprepared = len(work)
        self._provisioned: deque[InstalledBuild] = deque()
        self._queues: dict[InstalledBuild, deque[Task]] = {}
        self._to_share: set[CellKey] = set()
        self._workers: Counter[InstalledBuild] = Counter()
        self._stopped = False
        self._observed: dict[CellKey, Observation] = {}
        self._canaries = cache(canaries)

    def run(self, deadline: float) -> dict[CellKey, Observation]:
        self._canaries()
        threads = [
            in_thread(self._install),
            *(in_thread(self._do_jobs) for _ in range(self._settings.jobs)),
        ]
        try:
            seconds = min(deadline - time.monotonic(), threading.TIMEOUT_MAX)
            done, unfinished = wait(threads, seconds, return_when=FIRST_EXCEPTION)
            for thread in done:
                thread.result()
            if unfinished:
                raise OutOfTime
        finally:
            with self._changed:
                self._stopped = True
                self._changed.notify_all()
        return self._observed

    def _install(self) -> None:
        for install in self._work:
            if self._stopped:
                return
            with working(self._progress, install.build.id, "installing"):
                install.provision(self._backend, self._progress.say)
            with self._changed:
                self._provisioned.append(install)
                self._changed.notify_all()

    def _do_jobs(self) -> None:
        while install := self._next_install():
            if install not in self._queues:
                with working(self._progress, install.build.id, "starting"):
                    self._prepare(install)
            while task := self._next_task(install):
                with working(self._progress, task.build, f"{task.lane}, {task.case.info.id}"):
                    self._observe(install, task)
            with self._changed:
                self._workers[install] -= 1
            if not self._settings.keep_warm:
                install.release_probes()

    def _observe(self, install: InstalledBuild, task: Task) -> None:
        if task.key not in self._to_share:
            self._finish(task, with_retries(task, install.observe(task), install.observe), ran=True)
        elif passed := install.pass_in_shared_child(task):
            self._finish(task, passed, ran=True)
        else:
            # Last in its turn, because a cell that runs alone ends the shared child.
            with self._changed:
                self._to_share.remove(task.key)
                bisect.insort_right(self._queues[install], task, key=_turn)

    def _next_install(self) -> InstalledBuild | None:
        with self._changed:
            while not self._stopped:
                install = self._provisioned.popleft() if self._provisioned else self._most_in_need()
                if install:
                    self._workers[install] += 1
                    return install
                if not self._unprepared:
                    break
                self._changed.wait()
        return None

    def _most_in_need(self) -> InstalledBuild | None:
        worthwhile = [
            install
            for install, queue in self._queues.items()
            if queue and (self._settings.fresh or install.has_idle_probe or _weight(queue) > _WORTH_A_PROBE)
        ]
        return max(
            worthwhile,
            key=lambda install: len(self._queues[install]) / (1 + self._workers[install]),
            default=None,
        )

    def _prepare(self, install: InstalledBuild) -> None:
        jobs = min(self._settings.jobs // len(self._work), len(self._work[install]) // _WORTH_A_PROBE)
        install.prepare(self._work[install], self._canaries, self._progress.say, jobs)
        to_run = []
        # Two threads that read many small files lose more time to Python's lock than they gain.
        with self._reading_cache:
            for task in self._work[install]:
                if not install.wants(task):
                    self._progress.expect(-1)
                elif known := recalled(task, install.known_answer):
                    self._finish(task, known, ran=False)
                else:
                    to_run.append(task)
        # Cases that ask for more time go first, so that none is left to run alone at the end.
        to_run.sort(key=lambda task: (_turn(task), -(task.case.timeout or 0), install.may_share(task)))
        with self._changed:
            self._to_share.update(task.key for task in to_run if install.may_share(task))
            self._queues[install] = deque(to_run)
            self._unprepared -= 1
            self._changed.notify_all()

    def _next_task(self, install: InstalledBuild) -> Task | None:
        with self._changed:
            queue = self._queues[install]
            return queue.popleft() if queue and not self._stopped else None

    def _finish(self, task: Task, observation: Observation, ran: bool) -> None:
        with self._changed:
            self._observed[task.key] = observation
            if not self._stopped:
                self._progress.finished(task.key, ran)


def _turn(task: Task) -> int:
    """Simulated cells go before the rest, because they may answer their twins."""
    return 0 if TARGET_INFO[task.target].simulates else 1


def _weight(queue: deque[Task]) -> int:
    return len(queue) + (_WORTH_A_PROBE if queue[0].case.timeout else 0)
