"""A run tells its progress to whoever is watching."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from tvm_matrix.model import CellKey

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


class Progress:
    """This base class stays silent."""

    def say(self, text: str) -> None: ...

    def doing(self, work: str) -> None:
        """Says what the command is busy with, for a reader who has waited long."""

    def at(self, build: str, step: str | None) -> None:
        """Says what the calling thread does on a build from now on, or with None that it has finished."""

    def expect(self, cells: int) -> None: ...

    def finished(self, key: CellKey, ran: bool) -> None:
        """`ran` is false for a cell that came from the cache, or needed no run."""


@contextlib.contextmanager
def working(progress: Progress, build: str, what: str) -> Iterator[None]:
    token = _listener.set(lambda stage: progress.at(build, f"{what}, {stage}"))
    progress.at(build, what)
    try:
        yield
    finally:
        progress.at(build, None)
        _listener.reset(token)


def reached(stage: str) -> None:
    """Tells the stage of a cell to whoever is `working` on it in this thread."""
    if listener := _listener.get():
        listener(stage)
