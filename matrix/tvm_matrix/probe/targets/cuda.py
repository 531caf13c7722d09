"""The target `cuda` runs on an NVIDIA card. Where there is none, it only compiles."""

from __future__ import annotations

from typing import Any

import tvm

from ..cuda import kernels, simulator
from ..cuda.compiler import find_compiler
from ..protocol import Installation, Job, Observation
from ..stages import Unavailable
from .cpu import HOST


def architecture(job: Job) -> str:
    installation = job["installation"]
    if installation["cuda_missing"]:
        raise Unavailable(installation["cuda_missing"])
    chosen, compiler = installation["gpu_arch"] or job["cuda_arch"], find_compiler()
    if compiler and not compiler.supports(chosen):
        known = ", ".join(f"sm_{number}" for number in sorted(compiler.architectures))
        raise Unavailable(f"This build's {compiler} cannot compile for {chosen}. --cuda-arch may be {known}.")
    return chosen


def make_target(architecture: str) -> Any:
    device_target = {"kind": "cuda", "arch": architecture}
    if hasattr(tvm.target.Target, "with_host"):
        return tvm.target.Target(device_target, host=dict(HOST))
    return tvm.target.Target(device_target)


def prepare(job: Job, target: Any) -> None:
    kernels.take_over(target, "cubin", lean=job["warm"])
    if simulator.is_loaded():
        # The schedules of 0.7 ask the device what it can do.
        simulator.show_device(architecture(job))


def can_run(installation: Installation) -> bool:
    return bool(installation["gpu"])


def finish_compiling(library: Any, target: Any) -> Observation:
    return {"cubin_bytes": kernels.cubin_bytes(library, target)}


def make_device() -> Any:
    return tvm.cuda() if hasattr(tvm, "cuda") else tvm.gpu()
