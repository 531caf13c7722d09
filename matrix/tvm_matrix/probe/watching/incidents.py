"""Describes an exception in a script: whose it is, and at which stage it came."""

from __future__ import annotations

import dis
import os
import re
from types import TracebackType
from typing import NamedTuple

from .. import capture, exceptions
from ..protocol import Raised
from .tvm_hooks import STAGE_ATTRIBUTE

# These only pass a call on, or compare for the script.
_TRANSPARENT = re.compile(r"/(_pytest|pluggy|tvm/testing)/")
# The first file of TVM that the script called tells the stage.
_STAGES = (
    ("tune", r"meta_schedule|autotvm|auto_scheduler"),
    ("compile", r"transform|schedule|driver|dlight|pipeline|build_module|vm_build|target"),
    ("run", r"runtime|contrib"),
)
_ACTS = {"UNPACK_": "unpack", "LOAD_ATTR": "attribute", "LOAD_METHOD": "attribute", "RAISE_": "raise"}
_OF_A_NAME = re.compile(r"'tvm[.']|unexpected keyword argument")


class Incident(NamedTuple):
    raised: Raised
    stage: str
    # "ended" the script, failed a "test", was "caught", or was caught while "probing" for a name.
    how: str
    act: str | None
    # It came out of an importer, a compiler or an executor.
    watched: bool

    @property
    def was_caught(self) -> bool:
        return self.how in ("caught", "probing")


def telling(incidents: list[Incident], tvm_ran: bool) -> Incident | None:
    """Returns the incident that says most about TVM, if any says something."""
    in_order = sorted(incidents, key=lambda found: found.was_caught)
    uncaught = [found for found in incidents if not found.was_caught]
    caught = [found for found in incidents if found.how == "caught"]
    candidates = [
        *(found for found in in_order if found.raised["origin"] == "tvm"),
        *(found for found in in_order if found.raised["type"] == "AssertionError"),
        *(found for found in caught if not tvm_ran and _OF_A_NAME.search(found.raised["text"])),
        # A script that gives up does so for what it caught last.
        *(caught[-1:] if not tvm_ran and [f.raised["type"] for f in uncaught] == ["SystemExit"] else ()),
        *uncaught,
    ]
    return candidates[0] if candidates else None


def incident(error: BaseException, how: str, has_built: bool) -> Incident:
    steps = []
    step = error.__traceback__
    while step:
        path = step.tb_frame.f_code.co_filename
        if not path.startswith(capture.PROBE_FOLDER) and not _TRANSPARENT.search(path):
            steps.append(step)
        step = step.tb_next
    original, shown = error.__traceback__, None
    for step in reversed(steps):
        shown = TracebackType(shown, step.tb_frame, step.tb_lasti, step.tb_lineno)
    raised = exceptions.describe(error.with_traceback(shown))
    error.__traceback__ = original
    paths = [step.tb_frame.f_code.co_filename for step in steps]
    own = [step for step, path in zip(steps, paths) if path.startswith(os.environ["HOME"])]
    watched = getattr(error, "__dict__", {}).get(STAGE_ATTRIBUTE)
    stage = watched or _stage(paths, has_built)
    act = _act(own[-1]) if own else None
    if raised["origin"] == "case" and (act == "raise" or isinstance(error, (AssertionError, SystemExit))):
        stage = "compare"
    return Incident(raised, stage, how, act, bool(watched))


def _stage(paths: list[str], has_built: bool) -> str:
    called = next((path for path in paths if path.startswith(capture.TVM_FOLDER + "/")), None)
    if called is None or "/_ffi/" in called:
        return "run" if has_built else "import"
    inside = called[len(capture.TVM_FOLDER) :]
    return next((stage for stage, pattern in _STAGES if re.search(pattern, inside)), "import")


def _act(step: TracebackType) -> str | None:
    instructions = dis.get_instructions(step.tb_frame.f_code)
    name = [item.opname for item in instructions if item.offset <= step.tb_lasti][-1]
    return next((act for start, act in _ACTS.items() if name.startswith(start)), None)
