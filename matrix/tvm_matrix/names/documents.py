"""A document is a Python file or a notebook. This module parses one, and writes edits back into its bytes."""

import ast
import json
import stat
import tokenize
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.names.edits import Edit, applied, split_lines
from tvm_matrix.names.notebook_edits import edited_notebook
from tvm_matrix.names.notebooks import NotANotebook, unread_calls, without_magic, written_cells
from tvm_matrix.names.syntax import parse

# A syntax tree takes up to 200 times the memory of its source.
MOST_CODE = 2 << 20
# Most of a notebook is pictures.
MOST_NOTEBOOK = 64 << 20


class Cell(NamedTuple):
    # In a notebook, IPython's own words are taken out of these lines.
    lines: list[str]
    tree: ast.Module


class Document(NamedTuple):
    # By a notebook's cell number, from 1. A Python file is the one cell None.
    cells: dict[int | None, Cell]
    # Why the file, or a cell of it, was not read.
    problems: list[str]
    text: str = ""
    encoding: str = "utf-8"

    def rewritten(self, edits: Mapping[int | None, Sequence[Edit]]) -> str:
        """Returns the file's text with the edits of each cell made. Raises SyntaxError or UnsafeEdit."""
        for number, changes in edits.items():
            parse(applied("".join(self.cells[number].lines), changes))
        if None in self.cells:
            return applied(self.text, edits.get(None, ()))
        return edited_notebook(self.text, edits)


def document_of(source: str) -> Document:
    """Raises SyntaxError."""
    source = source.removeprefix("\ufeff")
    return Document({None: Cell(split_lines(source), parse(source))}, [], source)


def read_document(path: Path) -> Document:
    is_notebook = path.suffix.lower() == ".ipynb"
    limit = MOST_NOTEBOOK if is_notebook else MOST_CODE
    try:
        if stat.S_ISDIR(mode := path.stat().st_mode):
            list(path.iterdir())
        if not stat.S_ISREG(mode):
            return Document({}, ["is not a plain file"])
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
        if len(data) > limit:
            return Document({}, [_too_large(limit)])
        if is_notebook:
            return _notebook(data)
        if b"\0" in data:
            return Document({}, ["has NUL bytes, as UTF-16 text does, so Python would not run it"])
        encoding = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]
        return document_of(data.decode(encoding))._replace(encoding=encoding)
    except OSError as error:
        return Document({}, [f"cannot be read: {error.strerror}"])
    except (UnicodeError, LookupError) as error:
        return Document({}, [f"cannot be decoded, so Python would not run it: {error}"])
    except SyntaxError as error:
        return Document({}, [_does_not_parse(error)])


def _too_large(limit: int) -> str:
    return f"is over the limit of {limit >> 20} MiB"


def _does_not_parse(error: SyntaxError) -> str:
    return f"does not parse{f' at line {error.lineno}' if error.lineno else ''}: {error.msg}"


def _notebook(data: bytes) -> Document:
    try:
        written = written_cells(data)
    except NotANotebook as error:
        return Document({}, [str(error)])
    sources = {number: without_magic(source) for number, source in written.items()}
    if sum(map(len, sources.values())) > MOST_CODE:
        return Document({}, [f"has code that {_too_large(MOST_CODE)}"])
    encoding = json.detect_encoding(data)
    document = Document({}, [], data.decode(encoding), encoding)
    for number, source in sources.items():
        try:
            document.cells[number] = Cell(split_lines(source), parse(source))
        except SyntaxError as error:
            document.problems.append(f"cell {number} {_does_not_parse(error)}")
    variables = _tvm_variables(document)
    for number, source in sources.items():
        for line in islice(unread_calls(written[number], source, variables), 1):
            document.problems.append(f"cell {number} calls TVM at line {line}, in a magic that is not read")
    return document


def _tvm_variables(document: Document) -> set[str]:
    found = {"tvm"}
    for node in (node for cell in document.cells.values() for node in ast.walk(cell.tree)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            own = (one for one in node.names if (module or one.name).partition(".")[0] == "tvm")
            found.update(one.asname or one.name for one in own)
    return found
