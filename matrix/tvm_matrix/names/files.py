"""This module finds a project's Python files and notebooks."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput

_SUFFIXES = (".py", ".pyi", ".ipynb")
_SHEBANG = re.compile(rb"#!.*\b(?:python|pypy|uv run)")
_FOREIGN_MARKS = ("pyvenv.cfg", "conda-meta", "python/tvm/__init__.py")


class ProjectFiles(NamedTuple):
    # A folder or link that cannot be opened is among them, so that reading it fails and it is named.
    files: list[Path]
    # The files and folders that a pattern left out.
    excluded: list[Path]


def project_files(paths: Sequence[Path], exclude: Sequence[str] = ()) -> ProjectFiles:
    """Lists the files given and those in folders, but not in hidden ones, environments or copies of TVM."""
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist.")
    found, seen = ProjectFiles([], []), set[str]()
    waiting, links = [(path, path) for path in reversed(paths)], list[tuple[Path, Path]]()
    # Links come last, so that a file which is reached in two ways goes by its own name.
    while waiting or links:
        path, top = waiting.pop() if waiting else links.pop(0)
        if _is_excluded(path, top, exclude):
            found.excluded.append(path)
        elif (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            try:
                inside = sorted(filter(_may_hold_code, path.iterdir()))
            except OSError:
                found.files.append(path)
                continue
            links += ((one, top) for one in inside if os.path.islink(one))
            waiting += ((one, top) for one in reversed(inside) if not os.path.islink(one))
    return found


def _is_excluded(path: Path, top: Path, patterns: Sequence[str]) -> bool:
    spellings = (path.name, str(path), os.path.abspath(path), str(path.relative_to(top)))
    return any(fnmatch(one, os.path.normpath(pattern)) for pattern in patterns for one in spellings)


def _may_hold_code(path: Path) -> bool:
    if os.path.isdir(path):
        return not is_foreign(path)
    if not path.suffix and not path.name.startswith("."):
        # A link that leads nowhere may stand for a folder.
        return not os.path.exists(path) or _has_python_shebang(path)
    return path.name.lower().endswith(_SUFFIXES) and not path.name.startswith("._")


def _has_python_shebang(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return bool(_SHEBANG.match(stream.readline(256)))
    return False


def is_foreign(folder: Path) -> bool:
    """Whether a folder is hidden, or holds others' packages or a checkout of TVM."""
    hidden = folder.name.startswith(".") or folder.name in ("site-packages", "node_modules", "__MACOSX")
    return hidden or any(os.path.exists(folder / mark) for mark in _FOREIGN_MARKS)
