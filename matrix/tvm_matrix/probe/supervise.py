"""Runs one cell in a child of its own, and reports how it ended."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import shutil
import tempfile
import traceback
from pathlib import Path
from typing import Any, cast

from . import capture, execute, sandbox
from .child import Child, flush_output
from .cuda.simulator import Reports
from .protocol import Job, Observation
from .stages import SHARED_BYTES, Stages

_MIN_FREE_BYTES = 16 * 2**20


def observe(job: Job, scratch: str, private: tuple[int, int]) -> Observation:
    """`private` holds the descriptors of the requests and the replies."""
    try:
        folder = tempfile.mkdtemp(dir=scratch)
    except OSError as error:
        return {"ending": "harness", "detail": f"Could not make the cell's folder: {error.strerror}."}
    try:
        observation = _fork_and_watch(job, folder, private)
        if observation["ending"] != "returned" and shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
            observation.update(
                {"ending": "harness", "detail": "The disk that holds temporary files is full."}
            )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return scrubbed(observation, folder, scratch)


def scrubbed(observation: Observation, folder: str, scratch: str) -> Observation:
    parts: list[Any] = [observation, observation.get("raised", {})]
    for texts in parts:
        for key in {"stdout", "stderr", "detail", "text", "traceback"}.intersection(texts):
            texts[key] = capture.scrub(texts[key], os.path.join(folder, "case"), scratch)
    return observation


def _fork_and_watch(job: Job, folder: str, private: tuple[int, int]) -> Observation:
    # The stage is in shared memory and the result in a file, so a case may close any descriptor.
    stages = Stages(mmap.mmap(-1, SHARED_BYTES))
    result_path = Path(folder, "result.json")
    reports = Reports(job, folder)

    def tell_stage() -> None:
        if stages.current:
            os.write(private[1], f"\ntvm-matrix-stage {stages.current}\n".encode())

    child = Child(lambda: _be_the_cell(job, folder, stages, result_path, reports), private)
    try:
        ending = child.watch(job["limits"], excused=reports.seconds, each_second=tell_stage)
    finally:
        output = child.end()
    assert ending
    if ending == {"ending": "exit", "exit_code": 0}:
        with contextlib.suppress(FileNotFoundError):
            ending = cast(Observation, json.loads(result_path.read_text()))
    return {**stages.reached(), **reports.added_to(ending), **output}


def _be_the_cell(job: Job, folder: str, stages: Stages, result_path: Path, reports: Reports) -> None:
    cell = os.getpid()
    try:
        # Tuning talks to itself over loopback, which a system call filter cannot tell from the rest.
        deny_sockets = job["installation"]["network"] == "seccomp" and not job["program"].get("tuning")
        sandbox.confine_cell(os.path.join(folder, "case"), deny_sockets)
        reports.begin()
        result = execute.execute(job, stages)
    except BaseException:
        result = {"ending": "harness", "detail": capture.clip(traceback.format_exc())}
    flush_output()
    # A case that forked returns here twice.
    if os.getpid() == cell:
        result_path.write_text(json.dumps(result))
