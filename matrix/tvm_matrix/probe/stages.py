"""Where a cell is, and the ways in which it can end early."""

from __future__ import annotations

import mmap
import time

from .protocol import Reason
from .stopwatch import cpu_seconds

STAGES = ("import", "tune", "compile", "run", "compare")
REMEDIES = ("shapes", "vm", "decompose")
# The stage, a mark for each remedy that is offered, and the draw of the inputs.
SHARED_BYTES = 2 + len(REMEDIES)


class Stages:
    """Publishes the current stage where the supervisor can read it after a crash, and times each."""

    def __init__(self, shared: mmap.mmap | bytearray) -> None:
        self._shared = shared
        self._starts: list[tuple[str, float]] = []
        self.cpu_at: dict[str, float] = {}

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

    def offered(self) -> list[str]:
        return [remedy for index, remedy in enumerate(REMEDIES, 1) if self._shared[index]]

    def seconds(self) -> dict[str, float]:
        ends = [start for _, start in self._starts[1:]] + [time.monotonic()]
        spent: dict[str, float] = {}
        for (stage, start), end in zip(self._starts, ends):
            spent[stage] = round(spent.get(stage, 0) + end - start, 4)
        return spent


def _text_of(error: BaseException) -> str:
    return " ".join(part for part in error.args if isinstance(part, str))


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
        """One that is raised in a callback comes out of TVM as another type, with its text."""
        if isinstance(error, NoVerdict):
            return error
        latest = NoVerdict._latest
        return latest if latest is not None and latest.args and str(latest) in _text_of(error) else None


class Absent(NoVerdict):
    """The release lacks what the case needs."""

    ending = "absent"


class OldPackage(Absent):
    """The build's onnx or numpy predates what the case needs."""

    reason: Reason | None = {"code": "old-package"}


class Unavailable(NoVerdict):
    """This installation or machine lacks what the case needs."""

    ending = "unavailable"
