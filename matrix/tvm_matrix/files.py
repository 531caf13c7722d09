"""The cache folder, content digests and writes that are never seen half done."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias
from uuid import uuid4

import platformdirs

from tvm_matrix.temporary import removed_if_stopped

# Opens a file for writing, as `replacing` does.
Writer: TypeAlias = Callable[[Path], AbstractContextManager[BinaryIO]]

PACKAGE = Path(__file__).parent
# The repository, where the package is installed from it in place. A wheel has its files in `data/`.
CHECKOUT = PACKAGE.parent.parent


def cache_folder() -> Path:
    chosen = os.environ.get("TVM_MATRIX_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("tvm-matrix")


def digest(*parts: object) -> str:
    """A hash of bytes, text and JSON-like values, in which no two different lists of parts agree."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True, default=str).encode()
        add_to_digest(state, data)
    return state.hexdigest()[:32]


def add_to_digest(state: "hashlib._Hash", part: bytes) -> None:
    state.update(len(part).to_bytes(8, "big"))
    state.update(part)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(*paths: Path) -> str:
    """A hash of Python files, and of those in the given folders."""
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    return digest(*(file.read_bytes() for file in files))


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`, for its content until that is whole."""
    return path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a new file that takes the place of `path` only when it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with removed_if_stopped(draft):
            with draft.open("xb") as stream:
                yield stream
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def size_on_disk(path: Path) -> int:
    """The bytes of a file, or of all files in a folder. Links are not followed."""
    inside = () if path.is_symlink() else os.walk(path)
    total = 0
    for file in [path, *(Path(folder, name) for folder, _, names in inside for name in names)]:
        with contextlib.suppress(OSError):
            total += file.lstat().st_size
    return total


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "replace"))
