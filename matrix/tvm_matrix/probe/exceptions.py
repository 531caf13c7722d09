"""Describes an exception, and whose code raised it."""

from __future__ import annotations

import os
import traceback

from . import capture
from .protocol import Raised


class CommandFailed(Exception):
    """One of TVM's commands printed an error and gave a failing exit status."""


def describe(error: BaseException) -> Raised:
    try:
        text = str(error)
    except Exception:
        text = ""
    report = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    return {
        "type": type(error).__name__,
        "text": capture.clip(text),
        "traceback": capture.clip(report),
        "origin": _origin(error),
    }


def _origin(error: BaseException) -> str:
    """Returns the owner of the innermost frame. Other libraries act for whoever called them."""
    if isinstance(error, CommandFailed):
        return "tvm"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = frame.filename
        if path.startswith(capture.PROBE_FOLDER):
            return "probe"
        if path.startswith(os.environ["HOME"]):
            return "case"
        native = not path.endswith((".py", ">")) and "numpy" not in path
        if native or path.startswith(capture.TVM_FOLDER) or "/tvm_ffi/" in path:
            return "tvm"
    return "probe"
