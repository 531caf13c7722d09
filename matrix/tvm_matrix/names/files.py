"""This module finds a project's Python files and notebooks, and parses them."""

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.names.notebooks import NotANotebook, code_cells, parse

_SUFFIXES = (".py", ".pyi", ".ipynb")
_FOREIGN_MARKS = ("pyvenv.cfg", "conda-meta", "python/tvm/__init__.py")


class Parsed(NamedTuple):
    # By a notebook's cell number, from 1. A Python file is the one cell None.
    cells: dict[int | None, ast.Module]
    # Why the file, or a cell of it, was skipped.
    problems: list[str]


def project_files(paths: Sequence[Path]) -> list[Path]:
    """Lists the files given and those in folders, but not in hidden ones, environments or copies of TVM."""
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist.")
    found = (file for path in paths for file in (_files_in(path) if path.is_dir() else [path]))
    return list({os.path.realpath(file): file for file in found}.values())


def _files_in(folder: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(files) if name.lower().endswith(_SUFFIXES))
        yield from (path for path in paths if not path.name.startswith("._") and not path.is_fifo())
    yield from (Path(error.filename) for error in unreadable)


def _is_foreign(folder: Path) -> bool:
    hidden = folder.name.startswith(".") or folder.name in ("site-packages", "node_modules", "__MACOSX")
    return hidden or any(os.path.exists(folder / mark) for mark in _FOREIGN_MARKS)


def parse_file(path: Path) -> Parsed:
    try:
        data = path.read_bytes()
    except OSError as error:
        return Parsed({}, [f"cannot be read: {error.strerror}"])
    try:
        return _notebook(data) if path.suffix.lower() == ".ipynb" else Parsed({None: parse(data)}, [])
    except SyntaxError as error:
        return Parsed({}, [_does_not_parse(error)])


def _does_not_parse(error: SyntaxError) -> str:
    if "null bytes" in error.msg:
        return "has NUL bytes, as UTF-16 text does, so Python would not run it"
    return f"does not parse{f' at line {error.lineno}' if error.lineno else ''}: {error.msg}"


def _notebook(data: bytes) -> Parsed:
    try:
        sources = code_cells(data)
    except NotANotebook as error:
        return Parsed({}, [str(error)])
    parsed = Parsed({}, [])
    for number, source in sources.items():
        try:
            parsed.cells[number] = parse(source)
        except SyntaxError as error:
            parsed.problems.append(f"cell {number} {_does_not_parse(error)}")
    return parsed
