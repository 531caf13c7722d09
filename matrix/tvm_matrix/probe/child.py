"""Forks a child, captures its output, and watches its time and memory."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import sys
import time
from typing import Callable

from . import capture, processes
from .protocol import Limits, Observation
from .stopwatch import seconds_starved

_POLL_SECONDS = 0.05
_CENSUS_SECONDS = 0.5
# Time spent waiting for a core does not count toward the limit, up to this multiple of it.
_MAX_STRETCH = 10


class Child:
    def __init__(self, work: Callable[[], None], private: tuple[int, ...]) -> None:
        """`private` holds the descriptors that the child must not have, with that of the requests first."""
        (out, child_out), (err, child_err) = os.pipe(), os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os.dup2(child_out, 1)
                os.dup2(child_err, 2)
                for descriptor in (*private, out, child_out, err, child_err):
                    os.close(descriptor)
                work()
                os._exit(0)
            finally:
                os._exit(1)
        os.close(child_out)
        os.close(child_err)
        self._requests = private[0]
        self._streams = {out: capture.Clipped(), err: capture.Clipped()}
        for descriptor in self._streams:
            os.set_blocking(descriptor, False)

    def watch(
        self,
        limits: Limits,
        until_readable: tuple[int, ...] = (),
        excused: Callable[[], float] = lambda: 0.0,
        each_second: Callable[[], object] = lambda: None,
    ) -> Observation | None:
        """Returns how the child ended or which limit it passed, or None if `until_readable` had data first.

        `excused` tells how many of its seconds so far do not count.
        """
        started = checked = counted = time.monotonic()
        family, memory = [self._pid], processes.MemoryLimit(limits["memory_bytes"])
        open_streams = list(self._streams)
        idle_wait, seconds_told = 0.0002, 0
        while True:
            ended, status = os.waitpid(self._pid, os.WNOHANG)
            if ended and os.WIFSIGNALED(status):
                return {"ending": "signal", "signal": _signal_name(os.WTERMSIG(status))}
            if ended:
                return {"ending": "exit", "exit_code": os.WEXITSTATUS(status)}
            if not open_streams:
                idle_wait = min(idle_wait * 1.5, _POLL_SECONDS)
            wait = _POLL_SECONDS if open_streams else idle_wait
            readable, _, _ = select.select([self._requests, *until_readable, *open_streams], [], [], wait)
            for descriptor in readable:
                if descriptor == self._requests:
                    # The host sends nothing during a cell, so this is the end of the stream.
                    raise BrokenPipeError("the host has gone")
                if descriptor in until_readable:
                    return None
                data = os.read(descriptor, 2**20)
                self._streams[descriptor].add(data)
                if not data:
                    open_streams.remove(descriptor)
            now = time.monotonic()
            if now - checked < _POLL_SECONDS:
                continue
            checked = now
            if now - counted > _CENSUS_SECONDS:
                family, counted = processes.descendants(), now
            took = now - started
            if took >= seconds_told + 1:
                seconds_told = int(took)
                each_second()
            ending = self._limit_passed(
                limits, memory.is_passed(family), took - excused() if took > limits["seconds"] else took
            )
            if ending:
                return ending

    def take_output(self) -> Observation:
        """Returns what the child has printed since the last call."""
        for descriptor, stream in self._streams.items():
            with contextlib.suppress(BlockingIOError):
                stream.add(os.read(descriptor, 2**20))
        stdout, stderr = (stream.text() for stream in self._streams.values())
        self._streams = {descriptor: capture.Clipped() for descriptor in self._streams}
        return {"stdout": stdout, "stderr": stderr}

    def end(self) -> Observation:
        """Kill the child and all that it started. Returns the rest of its output."""
        processes.end_descendants()
        output = self.take_output()
        for descriptor in self._streams:
            os.close(descriptor)
        return output

    def _limit_passed(self, limits: Limits, too_large: bool, took: float) -> Observation | None:
        if too_large:
            return _stopped("memory", "memory-limit", round(limits["memory_bytes"] / 2**20), "MiB")
        if took > limits["seconds"]:
            if took - seconds_starved(self._pid) > limits["seconds"]:
                return _stopped("timeout", "time-limit", limits["seconds"], "s")
            if took > limits["seconds"] * _MAX_STRETCH:
                return {"ending": "harness", "detail": "The machine was too busy to give the cell its time."}
        return None


def _stopped(ending: str, code: str, limit: float, unit: str) -> Observation:
    return {"ending": ending, "detail": f"{limit:g} {unit}", "reason": {"code": code, "limit": limit}}


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    ctypes.CDLL(None).fflush(None)


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
