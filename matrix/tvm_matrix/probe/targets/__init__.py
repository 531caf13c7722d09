"""Each target is a module here. Reproducers are cut from them, so they import our names one by one."""

from __future__ import annotations

from typing import Any

from ..protocol import Installation, Job, Observation
from ..typing37 import Protocol
from . import cpu, cuda, cuda_sim


class Target(Protocol):
    def architecture(self, job: Job) -> str:
        """Returns what to compile for. Raises Unavailable if this installation cannot."""

    def make_target(self, architecture: str) -> Any: ...

    def prepare(self, job: Job, target: Any) -> None:
        """Set the process up for a cell, before any of its code runs."""

    def can_run(self, installation: Installation) -> bool: ...

    def finish_compiling(self, library: Any, target: Any) -> Observation:
        """Compile what TVM left for later, and say how much code there is."""

    def make_device(self) -> Any: ...


TARGETS: dict[str, Target] = {"cpu": cpu, "cuda": cuda, "cuda-sim": cuda_sim}


def make(name: str, job: Job) -> Any:
    return TARGETS[name].make_target(TARGETS[name].architecture(job))
