"""Tracks how far a cell has come, and names the ways in which it can end early."""

from __future__ import annotations

import contextlib
import mmap
import time
from typing import Iterator

from .protocol import Observation, Reason
from .stopwatch import cpu_seconds

STAGES = ("import", "tune", "compile", "run", "compare")
REMEDIES = ("shapes", "vm", "decompose")
# The bytes hold the stage, a mark for each offered remedy, one for the reference run, and the draw.
SHARED_BYTES = 3 + len(REMEDIES)


class Stages:
    """Publishes the current stage where the supervisor can read it after a crash, and times each."""

    def __init__(self, shared: mmap.mmap | bytearray) -> None:
        self._shared = shared
        self._starts: list[tuple[str, float]] = []
        self.cpu_at: dict[str, float] = {}
        # An importer puts here, by name, whatever the host should make further cells of.
        self.items: dict[str, str] = {}
        # `reference.run_reference` puts here what the cell's outputs are to be compared with.
        self.reference: Observation = {}

    @property
    def current(self) -> str | None:
        return (None, *STAGES)[self._shared[0]]

    def reached(self) -> Observation:
        """Returns the fields of an observation that can be told even after a crash."""
        return {
            "stage": self.current,
            "untried": [remedy for index, remedy in enumerate(REMEDIES, 1) if self._shared[index]],
            "draw": self.draw,
            "in_reference": bool(self._shared[-2]),
        }

    @contextlib.contextmanager
    def in_reference(self) -> Iterator[None]:
        """A cell that ends inside this block keeps the mark, even if it ends by an exception."""
        self._shared[-2] = 1
        yield
        self._shared[-2] = 0

    def enter(self, stage: str) -> None:
        self._shared[0] = STAGES.index(stage) + 1
        self._starts.append((stage, time.monotonic()))
        self.cpu_at[stage] = cpu_seconds()

    @property
    def draw(self) -> int:
        return self._shared[-1]

    @draw.setter
    def draw(self, number: int) -> None:
        self._shared[-1] = number

    def offer(self, remedy: str) -> None:
        self._shared[1 + REMEDIES.index(remedy)] = 1

    def seconds(self) -> dict[str, float]:
        ends = [start for _, start in self._starts[1:]] + [time.monotonic()]
        spent: dict[str, float] = {}
        for (stage, start), end in zip(self._starts, ends):
            spent[stage] = round(spent.get(stage, 0) + end - start, 4)
        return spent


class NoVerdict(Exception):
    """The cell cannot go on, for a reason that is no failure of TVM."""

    ending = "harness"
    reason: Reason | None = None
    _latest: NoVerdict | None = None

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        NoVerdict._latest = self

    @staticmethod
    def behind(error: BaseException) -> NoVerdict | None:
        """Returns the NoVerdict that caused an error. TVM gives one from a callback another type."""
        if isinstance(error, NoVerdict):
            return error
        latest = NoVerdict._latest
        text = " ".join(part for part in error.args if isinstance(part, str))
        return latest if latest is not None and latest.args and str(latest) in text else None


class Absent(NoVerdict):
    """The release lacks what the case needs."""

    ending = "absent"


class OldPackage(Absent):
    """The build's onnx or numpy predates what the case needs."""

    reason: Reason | None = {"code": "old-package"}


class Unavailable(NoVerdict):
    """This installation or machine lacks what the case needs."""

    ending = "unavailable"
