"""TVM's targets and devices."""

from __future__ import annotations

import platform
from typing import Any

import tvm

from .stages import Unavailable

# Some builds default to the machine that their vendor cross-compiles for.
TRIPLE = f"{platform.machine()}-linux-gnu"
HOST = {"kind": "llvm", "mtriple": TRIPLE}


def make(name: str, request: dict[str, Any]) -> Any:
    if name == "cpu":
        return tvm.target.Target(dict(HOST))
    installation = request["installation"]
    if installation["cuda_missing"]:
        raise Unavailable(installation["cuda_missing"])
    device_target = {"kind": "cuda", "arch": installation["gpu_arch"] or request["cuda_arch"]}
    if hasattr(tvm.target.Target, "with_host"):
        return tvm.target.Target(device_target, host=dict(HOST))
    return tvm.target.Target(device_target)


def device(name: str, installation: dict[str, Any] | None = None) -> Any:
    if name == "cpu":
        return tvm.cpu()
    if installation and not installation["gpu"]:
        raise Unavailable("This case compiles and runs in one step. Run it on a machine with an NVIDIA GPU.")
    return tvm.cuda() if hasattr(tvm, "cuda") else tvm.gpu()
