"""An output folder, which knows the files that tvm-matrix wrote in it. Every command writes through it.

The folder's list names each such file, with the digest of its content and the purpose that it was written
for. A file that is not listed, or was changed since, is the user's. It is never deleted or overwritten: if
it is in the way, it gets another name.
"""

import contextlib
import itertools
import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal, TypeAlias

from filelock import FileLock

from tvm_matrix.errors import BadInput, Broken
from tvm_matrix.files import replacing, sha256_of, write_text
from tvm_matrix.model import Frozen

# It is not hidden, because CI artifacts and `cp DIR/*` leave hidden files behind.
LIST_FILE = "tvm-matrix-files.json"
_LOCK_FILE = ".tvm-matrix.lock"

Purpose: TypeAlias = Literal[
    "run", "try", "plan", "baseline", "archive", "report", "export", "notes", "log", "hunt"
]

_log = logging.getLogger(__name__)


class _Entry(Frozen):
    purpose: str
    sha256: str


class _List(Frozen):
    format: Literal[1]
    files: dict[str, _Entry]


class OutputFolder:
    """Use it through `writing_to`. Names are paths within the folder, with forward slashes."""

    def __init__(self, path: Path, purpose: Purpose) -> None:
        self.path, self.purpose = path, purpose
        self._written: set[str] = set()
        try:
            self._files = dict(_List.model_validate_json((path / LIST_FILE).read_bytes()).files)
        except (OSError, ValueError):
            set_aside(path / LIST_FILE)
            self._files = {}

    def purpose_of(self, name: str) -> str | None:
        """What tvm-matrix wrote the file for, or None if the file is missing or is the user's."""
        entry = self._files.get(name)
        return entry.purpose if entry and self.digest_of(name) == entry.sha256 else None

    def written_for(self, purposes: Collection[str]) -> list[str]:
        return [name for name, entry in self._files.items() if entry.purpose in purposes]

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A stream whose content becomes the file once it is whole."""
        target = self.path / name
        for parent in reversed(PurePosixPath(name).parents[:-1]):
            if (self.path / parent).is_symlink() or not (self.path / parent).is_dir():
                set_aside(self.path / parent)
        with replacing(target) as stream:
            yield stream
            if not self.purpose_of(name):
                set_aside(target)
        self.adopt([name])
        self._written.add(name)

    def writing_at(self, file: Path) -> AbstractContextManager[BinaryIO]:
        """As `writing`, for a path that begins with the folder's own."""
        return self.writing(file.relative_to(self.path).as_posix())

    def write_text(self, name: str, text: str | Iterable[str]) -> Path:
        """A long text may come in pieces."""
        pieces = [text] if isinstance(text, str) else text
        with self.writing(name) as stream:
            stream.writelines(piece.encode("utf-8", "replace") for piece in pieces)
        return self.path / name

    def keep(self, name: str) -> None:
        """Counts a file that already has the right content as written now."""
        self._written.add(name)

    def adopt(self, names: Iterable[str]) -> None:
        """Lists the files as ours, whoever wrote them. The caller must know that this loses nothing."""
        for name in names:
            if digest := self.digest_of(name):
                self._files[name] = _Entry(purpose=self.purpose, sha256=digest)

    def give_up(self, names: Iterable[str]) -> None:
        """Makes the files the user's."""
        for name in list(names):
            self._files.pop(name, None)

    def remove_earlier(self, purposes: Collection[str], prefix: str = "") -> None:
        """Deletes our files of these purposes, but not those written since the folder was opened."""
        self.remove({name for name in self.written_for(purposes) if name.startswith(prefix)} - self._written)

    def remove(self, names: Iterable[str]) -> None:
        """Deletes those of the files that are ours."""
        for name in names:
            if self.purpose_of(name):
                (self.path / name).unlink()
                self._remove_empty_parents(name)
            self._files.pop(name, None)

    def move_aside(self, names: Iterable[str], stem: str) -> Path:
        """Moves the files into a new folder within this one, where they are the user's."""
        aside = _unused(self.path, stem)
        for name in names:
            if self.digest_of(name):
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).rename(aside / name)
                self._remove_empty_parents(name)
            self._files.pop(name, None)
        return aside

    def save_list(self) -> None:
        if self._files:
            listed = _List(format=1, files=dict(sorted(self._files.items())))
            write_text(self.path / LIST_FILE, listed.model_dump_json(indent=1) + "\n")
        else:
            (self.path / LIST_FILE).unlink(missing_ok=True)

    def digest_of(self, name: str) -> str | None:
        """The digest of the file as it is now, or None if there is no such file."""
        # The list may come from anywhere, so a name may not lead through a link or out of the folder.
        file = self.path.resolve() / name
        if PurePosixPath(name).is_absolute() or not file.is_file() or file.resolve() != file:
            return None
        return sha256_of(file)

    def _remove_empty_parents(self, name: str) -> None:
        with contextlib.suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (self.path / parent).rmdir()


def claim_folder(folder: Path) -> None:
    """Fails now, rather than after a long run, if the folder cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _LOCK_FILE).touch()
    except OSError as error:
        raise BadInput(f"Cannot write to the folder {folder}: {error.strerror}") from error


@contextmanager
def writing_to(path: Path, purpose: Purpose) -> Iterator[OutputFolder]:
    """Opens the folder for one writer at a time, so that its files all come from one run."""
    claim_folder(path)
    try:
        with FileLock(path / _LOCK_FILE):
            folder = OutputFolder(path, purpose)
            try:
                yield folder
            finally:
                folder.save_list()
    except OSError as error:
        raise Broken(
            f"Could not write to {path}: {error.strerror}. Finished cells are in the cache."
        ) from error


def remove_folder(path: Path, purposes: Collection[str]) -> None:
    """Deletes our files in a folder, and the folder too if it holds nothing else."""
    with writing_to(path, "run") as folder:
        folder.remove_earlier(purposes)
    (path / _LOCK_FILE).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        path.rmdir()


def set_aside(path: Path) -> None:
    """Renames a file that is in the way, as from notes.md to notes.earlier.md, and says so."""
    if path.exists() or path.is_symlink():
        moved = path.rename(_unused(path.parent, f"{path.stem}.earlier", path.suffix))
        _log.warning("%s was in the way, and may be yours, so it is now %s", path, moved)


def _unused(folder: Path, stem: str, suffix: str = "") -> Path:
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    paths = (folder / f"{name}{suffix}" for name in stems)
    return next(path for path in paths if not (path.exists() or path.is_symlink()))
