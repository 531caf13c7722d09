"""Shares the cells of one call of `Lab.observe` among the jobs, while one more thread installs builds."""

import bisect
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, wait

from tvm_matrix.environments.backend import Backend
from tvm_matrix.model import TARGET_INFO, CellKey, Observation
from tvm_matrix.runner.observer import Observer
from tvm_matrix.runner.plan import Observed, Task
from tvm_matrix.runner.progress import Progress, working
from tvm_matrix.runner.retries import recalled, with_retries
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import canaries


class OutOfTime(Exception):
    """The deadline passed before every cell was observed."""


class Schedule:
    def __init__(
        self,
        work: dict[Observer, list[Task]],
        backend: Backend,
        settings: Settings,
        progress: Progress,
        counted: bool = True,
    ) -> None:
        self._work, self._backend, self._settings, self._progress = work, backend, settings, progress
        self._counted = counted
        self._changed = threading.Condition()
        self._unprepared = len(work)
        self._provisioned: deque[Observer] = deque()
        self._queues: dict[Observer, deque[Task]] = {}
        self._to_share: set[CellKey] = set()
        self._workers: Counter[Observer] = Counter()
        self._stopped = False
        self._observed: Observed = {}
        self._canaries = canaries()

    def run(self, deadline: float) -> Observed:
        threads = [
            _in_thread(self._install),
            *(_in_thread(self._do_jobs) for _ in range(self._settings.jobs)),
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
        for observer in self._work:
            if self._stopped:
                return
            with working(self._progress, observer.install.build.id, "installing"):
                observer.install.provision(self._backend, self._progress.say)
            with self._changed:
                self._provisioned.append(observer)
                self._changed.notify_all()

    def _do_jobs(self) -> None:
        while observer := self._next_observer():
            if observer not in self._queues:
                with working(self._progress, observer.install.build.id, "starting"):
                    self._prepare(observer)
            while task := self._next_task(observer):
                what = f"{task.lane}, {task.case.info.id}" if self._counted else task.case.info.title
                with working(self._progress, task.build, what):
                    self._observe(observer, task)
            with self._changed:
                self._workers[observer] -= 1
            if not self._settings.keep_warm:
                observer.install.release_probes()

    def _observe(self, observer: Observer, task: Task) -> None:
        if task.key not in self._to_share:
            self._finish(task, with_retries(task, observer.observe(task), observer.observe), ran=True)
        elif passed := observer.pass_in_shared_child(task):
            self._finish(task, passed, ran=True)
        else:
            # The cell goes last in its turn, because a cell that runs alone ends the shared child.
            with self._changed:
                self._to_share.remove(task.key)
                bisect.insort_right(self._queues[observer], task, key=_turn)

    def _next_observer(self) -> Observer | None:
        with self._changed:
            while not self._stopped:
                observer = self._provisioned.popleft() if self._provisioned else self._most_in_need()
                if observer:
                    self._workers[observer] += 1
                    return observer
                if not self._unprepared:
                    break
                self._changed.wait()
        return None

    def _most_in_need(self) -> Observer | None:
        waiting = [observer for observer, queue in self._queues.items() if queue]
        return max(waiting, key=lambda one: len(self._queues[one]) / (1 + self._workers[one]), default=None)

    def _prepare(self, observer: Observer) -> None:
        observer.prepare(self._work[observer], self._canaries, self._progress.say)
        to_run = []
        for task in self._work[observer]:
            if not observer.install.wants(task):
                self._progress.expect(-1 if self._counted else 0)
            elif known := recalled(task, observer.known_answer):
                self._finish(task, known, ran=False)
            else:
                to_run.append(task)
        # Cases that ask for more time go first, so that none is left to run alone at the end.
        to_run.sort(key=lambda task: (_turn(task), -(task.case.timeout or 0), observer.may_share(task)))
        with self._changed:
            self._to_share.update(task.key for task in to_run if observer.may_share(task))
            self._queues[observer] = deque(to_run)
            self._unprepared -= 1
            self._changed.notify_all()

    def _next_task(self, observer: Observer) -> Task | None:
        with self._changed:
            queue = self._queues[observer]
            return queue.popleft() if queue and not self._stopped else None

    def _finish(self, task: Task, observation: Observation, ran: bool) -> None:
        with self._changed:
            self._observed[task.key] = observation
            if self._counted and not self._stopped:
                self._progress.finished(task.key, ran)


def _turn(task: Task) -> int:
    """Simulated cells go before the rest, because a `cuda` cell may be taken from one."""
    return 0 if TARGET_INFO[task.target].simulates else 1


def _in_thread(function: Callable[[], None]) -> Future[None]:
    """Unlike an executor's thread, this one does not hold up the exit after Ctrl-C."""
    future: Future[None] = Future()

    def call() -> None:
        try:
            function()
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
