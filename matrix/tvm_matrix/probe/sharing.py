"""Tries cells one after another in one child, which saves a fork for each.

Only outputs come back. A cell that ends in any other way must run again alone.
"""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import shutil
from multiprocessing.connection import Connection

from . import casekit, execute, poison, sandbox, supervise
from .child import Child, flush_output
from .cuda import simulator
from .protocol import Job, Observation
from .stages import SHARED_BYTES, Stages

_NO_ANSWER: Observation = {"ending": "harness", "detail": "The cell must run alone."}
# Bounds what a child leaks, and how long a spoilt one wastes time.
_CELLS_PER_CHILD = 200


class SharedChild:
    """This child must be ended before another child starts, since either's end kills both."""

    def __init__(self, scratch: str, private: tuple[int, int]) -> None:
        self._scratch, self._private = scratch, private
        self._running: tuple[Child, Connection] | None = None
        self._folder = os.path.join(scratch, "shared")
        self._cells = 0

    def observe(self, job: Job) -> Observation:
        if not poison.can_empty_pools():
            return _NO_ANSWER
        child, line = self._running or self._start(job)
        self._cells += 1
        result: Observation | None = None
        with contextlib.suppress(ConnectionError, EOFError):
            line.send(job)
            if child.watch(job["limits"], (line.fileno(),)) is None:
                result = line.recv()
        output = child.take_output()
        result = result and simulator.Reports(job, self._folder).added_to(result)
        if result is None or self._cells == _CELLS_PER_CHILD:
            self.end()
        if result is None or result["ending"] != "returned":
            return _NO_ANSWER
        return supervise.scrubbed({**result, **output}, self._folder, self._scratch)

    def end(self) -> None:
        if self._running:
            (child, line), self._running = self._running, None
            child.end()
            line.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, job: Job) -> tuple[Child, Connection]:
        ours, theirs = multiprocessing.Pipe()
        deny_sockets = job["installation"]["network"] == "seccomp"
        with theirs:
            child = Child(lambda: _serve(theirs, self._folder, deny_sockets), (*self._private, ours.fileno()))
        self._running, self._cells = (child, ours), 0
        return self._running


def _serve(line: Connection, folder: str, deny_sockets: bool) -> None:
    sandbox.confine_cell(os.path.join(folder, "case"), deny_sockets)
    # A kernel that never writes its output must not find the right answer left there by another cell.
    if not poison.start():
        return
    while True:
        casekit.dim.cache_clear()
        gc.collect()
        poison.empty_pools()
        if simulator.holds_memory():
            return
        job, stages = line.recv(), Stages(bytearray(SHARED_BYTES))
        simulator.Reports(job, folder).begin()
        result = execute.execute(job, stages)
        flush_output()
        line.send({**stages.reached(), **result})
