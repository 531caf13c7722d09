"""Files of weights, named by their digests, that last as long as some process uses them."""

import atexit
import contextlib
import fcntl
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder
from tvm_matrix.temporary import remove

# A shared lock on a file says that it is in use.
_held: list[BinaryIO] = []


def folder() -> Path:
    return cache_folder() / "weights"


def keep(chunks: Iterable[bytes]) -> str:
    """Returns the name of the file that holds them."""
    _sweep()
    draft, state = folder() / uuid4().hex, hashlib.sha256()
    try:
        folder().mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            fcntl.flock(stream, fcntl.LOCK_SH)
            for chunk in chunks:
                state.update(chunk)
                stream.write(chunk)
            stream.flush()
            path = folder() / f"{state.hexdigest()[:32]}.bin"
            while not _hold(path):
                with contextlib.suppress(FileExistsError):
                    os.link(draft, path)
    except OSError as error:
        raise Broken(f"Could not write the model's weights to {folder()}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
    return path.name


def _hold(path: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        _held.append(file := path.open("rb"))
        fcntl.flock(file, fcntl.LOCK_SH)
        # Another process may have swept it away meanwhile.
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    return False


def unused() -> list[Path]:
    """The files that no process holds, as after a command was killed."""
    return list(_each_unused())


def _each_unused() -> Iterator[Path]:
    """Gives each file while holding it alone, so that no process can begin to use it meanwhile."""
    for path in folder().glob("[0-9a-f]" * 32 + "*"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield path


def _sweep() -> None:
    for path in _each_unused():
        remove(path)


@atexit.register
def _release_at_exit() -> None:
    if _held:
        release()


def release() -> None:
    """Lets go of this process's weights, and deletes all that no process uses."""
    while _held:
        _held.pop().close()
    _sweep()
