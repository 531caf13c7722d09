"""This module finds case folders."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.files import CHECKOUT, PACKAGE
from tvm_matrix.programs.case_file import CASE_FILE

_IN_WHEEL = PACKAGE / "data" / "cases"
BUILT_IN = _IN_WHEEL if _IN_WHEEL.is_dir() else CHECKOUT / "cases"


class FoundFolder(NamedTuple):
    id: str
    path: Path
    # The --cases folder that it was found in, or None for the project's own.
    root: Path | None = None

    @property
    def suite(self) -> str:
        return self.id.partition("/")[0]


def built_in_folders() -> list[FoundFolder]:
    return [FoundFolder(path.relative_to(BUILT_IN).as_posix(), path) for path in _walk(BUILT_IN)]


def user_folders(given: Path) -> list[FoundFolder]:
    if not given.is_dir():
        raise BadInput(f"--cases: {given} {'is not a folder' if given.exists() else 'does not exist'}")
    root = given.resolve()
    found = []
    for path in _walk(root):
        if any(unicodedata.category(letter) == "Cs" for letter in str(path)):
            raise BadInput(
                f"--cases: the path {os.fsencode(path)!r} is not text in this locale. "
                "Rename the folder, or use a UTF-8 locale."
            )
        parts = path.relative_to(root).parts
        # A suite and a name, borrowing the names of the folders above where there are too few.
        parts = parts if len(parts) > 1 else (path.parent.name or "cases", path.name)
        found.append(FoundFolder(unicodedata.normalize("NFC", "/".join(parts)), path, root))
    if not found:
        raise BadInput(f"--cases: no folder in {given} has a {CASE_FILE}")
    return found


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, subfolders, files in os.walk(root, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        names = {name.lower() for name in files}
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        if CASE_FILE in names:
            subfolders.clear()
            yield Path(folder)
        elif names & {"model.onnxtxt", "relay.py", "relax.py", "expected.py"}:
            raise BadInput(f"{folder} has a case's program, but no {CASE_FILE}")


def _refuse(error: OSError) -> None:
    """Refuses a folder that cannot be read, whose cases would otherwise be left out in silence."""
    raise BadInput(f"{error.filename}: {error.strerror}") from error
