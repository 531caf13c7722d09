"""Temporary files, which go even when a signal ends the command without unwinding its threads."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_PREFIX = "tvm-matrix-files-"
_in_use: set[Path] = set()


@contextmanager
def removed_if_stopped(path: Path) -> Iterator[Path]:
    """Marks a path as unfinished for the length of the block."""
    _in_use.add(path)
    try:
        yield path
    finally:
        _in_use.discard(path)


def remove_unfinished() -> None:
    """Removes what this process and its children, which must have ended, were working on."""
    for path in list(_in_use):
        remove(path)
    _remove_abandoned()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            path.unlink()


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder for the length of the block. A lock shows other processes that it is in use."""
    _remove_abandoned(parent)
    outer = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with removed_if_stopped(outer), FileLock(outer / "lock"):
            (outer / "files").mkdir()
            yield outer / "files"
    finally:
        remove(outer)


def abandoned_folders(parent: Path | None = None) -> list[Path]:
    """The temporary folders of processes that were killed, and so could not remove their own."""
    found = []
    for files in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*/files"):
        with contextlib.suppress(OSError):
            if os.access(files, os.W_OK) and not files.parent.is_symlink():
                with FileLock(files.with_name("lock"), timeout=0):
                    found.append(files.parent)
    return found


def _remove_abandoned(parent: Path | None = None) -> None:
    for folder in abandoned_folders(parent):
        remove(folder)
