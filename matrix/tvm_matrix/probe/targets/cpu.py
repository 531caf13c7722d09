"""The target `cpu` is a generic CPU of this machine's architecture."""

from __future__ import annotations

import platform
from typing import Any

import tvm

from ..protocol import Installation, Job, Observation

# Some builds default to the machine that their vendor cross-compiles for.
TRIPLE = f"{platform.machine()}-linux-gnu"
HOST = {"kind": "llvm", "mtriple": TRIPLE} if platform.system() == "Linux" else {"kind": "llvm"}


def architecture(job: Job) -> str:
    return ""


def make_target(architecture: str) -> Any:
    return tvm.target.Target(dict(HOST))


def prepare(job: Job, target: Any) -> None:
    pass


def can_run(installation: Installation) -> bool:
    return True


def finish_compiling(library: Any, target: Any) -> Observation:
    return {}


def make_device() -> Any:
    return tvm.cpu()
