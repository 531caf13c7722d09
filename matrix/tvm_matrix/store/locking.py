"""One writer at a time in an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from tvm_matrix.errors import BadInput, Broken


def claim_folder(folder: Path) -> None:
    """Fail now, rather than after a long run, if the folder cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".lock").touch()
    except OSError as error:
        raise BadInput(f"Cannot write to the folder {folder}: {error.strerror}") from error


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """One writer at a time, so that the files in a folder all come from one run."""
    claim_folder(folder)
    try:
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise Broken(
            f"Could not write to {folder}: {error.strerror}. Finished cells are in the cache."
        ) from error
