"""The runner reaches whatever a build runs in through these interfaces."""

import glob
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeAlias

from tvm_matrix.catalog.builds import Build

Say: TypeAlias = Callable[[str], None]

FIXED_VARIABLES = {"LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}


class Channel(Protocol):
    """A channel is the standard input and output of a running Python."""

    def send(self, data: bytes) -> None:
        """Raises OSError if the process has gone."""

    def receive(self, timeout: float) -> bytes:
        """Returns some output, or b"" at its end. Raises TimeoutError."""

    def log(self) -> str:
        """Returns the end of what the process wrote to standard error."""

    def close(self) -> None:
        """End the process and all that it started. Safe to repeat, and to call from another thread."""


class Environment(Protocol):
    """An environment is the place where a build is installed and its Python starts."""

    @property
    def backend(self) -> str: ...

    @property
    def key(self) -> str | None:
        """Identifies the content on any machine. It is None for an attached install, which can change."""

    @property
    def machine(self) -> str:
        """Changes when what the probe would report about the build might, as with a new GPU."""

    @property
    def location(self) -> str | None:
        """Finds this install again, where its id alone does not."""

    def start(self, code: str, memory_bytes: int, gpu: bool) -> Channel:
        """Run `python -c code`. A cell may use `memory_bytes`, and the GPU if `gpu`. Raises Broken."""

    def with_packages(self, folder: Path) -> "Environment":
        """Returns the same install, whose scripts may also import what is in this folder. Raises Broken."""


class Backend(Protocol):
    def pending_work(self, build: Build, extra: str | None) -> str | None:
        """Says what `provision` would fetch, with its size, or None if there is nothing to do."""

    def provision(self, build: Build, extra: str | None, say: Say) -> Environment:
        """Install the build, and any set of packages such as "torch". Raises Unavailable or Broken."""


def local_gpus() -> list[str]:
    return sorted(glob.glob("/dev/nvidia[0-9]*"))
