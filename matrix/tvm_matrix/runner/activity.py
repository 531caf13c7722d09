"""Lets a probe's client tell the stage of its cell to whoever runs that cell in this thread."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from tvm_matrix.runner.progress import Progress

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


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
    if listener := _listener.get():
        listener(stage)
