"""The target `cuda-sim` compiles the same kernels as for a card, and the simulator executes them."""

from __future__ import annotations

from typing import Any

from ..cuda import kernels, simulator
from ..cuda.support import whats_missing
from ..protocol import Installation, Job
from ..stages import Unavailable
from . import cuda
from .cuda import finish_compiling as finish_compiling
from .cuda import make_device as make_device
from .cuda import make_target as make_target


def architecture(job: Job) -> str:
    obstacle = whats_missing(has_gpu=True) if simulator.is_loaded() else simulator.why_not_loaded()
    if obstacle:
        raise Unavailable(obstacle)
    return cuda.architecture(job)


def prepare(job: Job, target: Any) -> None:
    kernels.take_over(target, "ptx", lean=job["warm"])
    simulator.show_device(architecture(job))


def can_run(installation: Installation) -> bool:
    return True
