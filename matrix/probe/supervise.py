"""Runs one cell in a forked child, within limits, and reports how it ended."""

from __future__ import annotations

import contextlib
import ctypes
import json
import mmap
import os
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from typing import Any, NoReturn

from . import capture, execute, processes, sandbox
from .stages import STAGES, Stages

_POLL_SECONDS = 0.05
_CENSUS_SECONDS = 0.5
# Time spent waiting for a core does not count toward the limit, up to this multiple of it.
MAX_STRETCH = 10
_MIN_FREE_BYTES = 16 * 2**20


def observe(request: dict[str, Any], scratch: str, private: tuple[int, int]) -> dict[str, Any]:
    """`private` holds the descriptors of the requests and the replies."""
    try:
        folder = tempfile.mkdtemp(dir=scratch)
    except OSError as error:
        return {"ending": "harness", "detail": f"Could not make the cell's folder: {error.strerror}."}
    try:
        observation = _fork_and_watch(request, folder, private)
        if observation["ending"] != "returned" and shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
            observation.update(ending="harness", detail="The disk that holds temporary files is full.")
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    case_folder = os.path.join(folder, "case")
    for texts in (observation, observation.get("raised", {})):
        for key in {"stdout", "stderr", "detail", "text", "traceback"}.intersection(texts):
            texts[key] = capture.scrub(texts[key], case_folder, scratch)
    return observation


def _fork_and_watch(request: dict[str, Any], folder: str, private: tuple[int, int]) -> dict[str, Any]:
    # The stage is in shared memory and the result in a file, so a case may close any descriptor.
    shared_stage = mmap.mmap(-1, 1)
    result_path = os.path.join(folder, "result.json")
    (out, child_out), (err, child_err) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        os.dup2(child_out, 1)
        os.dup2(child_err, 2)
        for descriptor in (*private, out, child_out, err, child_err):
            os.close(descriptor)
        _be_the_cell(request, folder, Stages(shared_stage), result_path)
    os.close(child_out)
    os.close(child_err)
    streams = {out: capture.Clipped(), err: capture.Clipped()}
    try:
        ending = _watch(child, streams, request["limits"], private[0])
    finally:
        processes.end_descendants()
        for descriptor, stream in streams.items():
            os.set_blocking(descriptor, False)
            with contextlib.suppress(BlockingIOError):
                stream.add(os.read(descriptor, 2**20))
            os.close(descriptor)
    observation = {"stage": (None, *STAGES)[shared_stage[0]], **ending}
    if ending == {"ending": "exit", "exit_code": 0}:
        with contextlib.suppress(FileNotFoundError), open(result_path) as file:
            observation = {"stage": observation["stage"], **json.load(file)}
    return {**observation, "stdout": streams[out].text(), "stderr": streams[err].text()}


def _watch(
    child: int, streams: dict[int, capture.Clipped], limits: dict[str, float], requests: int
) -> dict[str, Any]:
    started = checked = counted = time.monotonic()
    family = [child]
    open_streams = list(streams)
    idle_wait = 0.0002
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended and os.WIFSIGNALED(status):
            return {"ending": "signal", "signal": _signal_name(os.WTERMSIG(status))}
        if ended:
            return {"ending": "exit", "exit_code": os.WEXITSTATUS(status)}
        if not open_streams:
            idle_wait = min(idle_wait * 1.5, _POLL_SECONDS)
        wait = _POLL_SECONDS if open_streams else idle_wait
        for descriptor in select.select([requests, *open_streams], [], [], wait)[0]:
            if descriptor == requests:
                # The host sends nothing during a cell, so this is the end of the stream.
                raise BrokenPipeError("the host has gone")
            data = os.read(descriptor, 2**20)
            streams[descriptor].add(data)
            if not data:
                open_streams.remove(descriptor)
        now = time.monotonic()
        if now - checked < _POLL_SECONDS:
            continue
        checked = now
        if now - counted > _CENSUS_SECONDS:
            family, counted = processes.descendants(), now
        if processes.private_bytes(family) > limits["memory_bytes"]:
            return {"ending": "memory", "detail": f"{limits['memory_bytes'] / 2**20:.0f} MiB"}
        if now - started > limits["seconds"]:
            if now - started - processes.seconds_starved(child) > limits["seconds"]:
                return {"ending": "timeout", "detail": f"{limits['seconds']:g} s"}
            if now - started > limits["seconds"] * MAX_STRETCH:
                return {"ending": "harness", "detail": "The machine was too busy to give the cell its time."}


def _be_the_cell(request: dict[str, Any], folder: str, stages: Stages, result_path: str) -> NoReturn:
    cell = os.getpid()
    try:
        try:
            # Tuning talks to itself over loopback, which a system call filter cannot tell from the rest.
            deny_sockets = request["network"] == "seccomp" and not request["program"]["tuning"]
            sandbox.confine_cell(os.path.join(folder, "case"), deny_sockets)
            result = execute.execute(request, stages)
        except BaseException:
            result = {"ending": "harness", "detail": capture.clip(traceback.format_exc())}
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        ctypes.CDLL(None).fflush(None)
        # A case that forked returns here twice.
        if os.getpid() == cell:
            with open(result_path, "w") as file:
                file.write(json.dumps(result))
        os._exit(0)
    finally:
        os._exit(1)


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
