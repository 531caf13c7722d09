"""The settings say how cells are run, and a plan says which."""

import os
from dataclasses import dataclass, field

from tvm_matrix.model import GENERIC_CPU

DEFAULT_MEMORY_MIB = 4096
DEFAULT_CUDA_ARCH = "sm_80"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    backend: str = "auto"
    base_image: str | None = None
    jobs: int = field(default_factory=available_cores)
    # Overrides every case's own limit.
    timeout: float | None = None
    memory_mib: int = DEFAULT_MEMORY_MIB
    cuda_arch: str = DEFAULT_CUDA_ARCH
    use_cache: bool = True
    # A new probe for each cell, with no warm-up and no cache.
    fresh: bool = False
    # Keep probes running between calls of Lab.observe.
    keep_warm: bool = False
    # Leave out the simulated cells of a build that has a usable GPU.
    simulate_only_without_gpu: bool = False
    # Measure speed and memory too, compiled for this CPU and on this many threads.
    time: bool = False
    cpu: str = GENERIC_CPU
    threads: int = 1
