"""Both ways of making an image share these names, logs, and folders to gather files in."""

import contextlib
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from tvm_matrix.catalog.config import REPOSITORY
from tvm_matrix.catalog.index import redact
from tvm_matrix.environments.containers.engine import failing_as
from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder
from tvm_matrix.temporary import temporary_folder

_SHOWN_LINES = 25


def image_name(tag: str) -> str:
    return f"{REPOSITORY}:{tag}"


class BuildLog:
    """Keeps the output of an image's build in a file, less any password."""

    def __init__(self, tag: str) -> None:
        self._path = cache_folder() / "logs" / f"{tag}.log"
        self._tail: deque[str] = deque(maxlen=_SHOWN_LINES)

    def write(self, pieces: Iterable[str]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("w", encoding="utf-8", errors="replace", buffering=1) as file:
            for line in _whole_lines(pieces):
                if text := redact(re.sub(r"\x1b\[[0-9;]*m", "", line)).rstrip():
                    self._tail.append(text[-500:])
                    print(text, file=file)

    def failure(self) -> Broken:
        return Broken("\n".join([f"The image did not build. The end of its log, {self._path}:", *self._tail]))


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """A password may be split between two pieces."""
    rest = ""
    for piece in pieces:
        *whole, rest = (rest + piece).split("\n")
        yield from whole
    yield rest


@contextlib.contextmanager
def staging() -> Iterator[Path]:
    """Yields a folder on the disk of the package caches, so that their files are linked and not copied."""
    parent = cache_folder() / "staging"
    with failing_as("Could not gather the image's files"):
        parent.mkdir(parents=True, exist_ok=True)
        with temporary_folder(parent) as folder:
            yield folder
