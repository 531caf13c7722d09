"""A document is a Python file or a notebook. This module parses one, and writes edits back into its bytes."""

import ast
import json
import re
import stat
import tokenize
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.names.edits import Edit, Place, applied, split_lines
from tvm_matrix.names.notebooks import NotANotebook, code_cells
from tvm_matrix.names.syntax import parse

# A syntax tree takes up to 200 times the memory of its source.
MOST_CODE = 2 << 20
# Most of a notebook is pictures.
MOST_NOTEBOOK = 64 << 20
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')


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
        """Returns the file's text with the edits of each cell made. Raises SyntaxError if they break one."""
        for number, changes in edits.items():
            parse(applied("".join(self.cells[number].lines), changes))
        if None in self.cells:
            return applied(self.text, edits.get(None, ()))
        parts, done = [], 0
        for number, cell in enumerate(json.loads(self.text)["cells"], 1):
            start, end = _source_span(self.text, cell.get("source"), done)
            written = self.text[start:end]
            if edits.get(number):
                source = _edited_cell("".join(cell["source"]), self.cells[number].lines, edits[number])
                written = _written_like(written, source)
            parts += [self.text[done:start], written]
            done = end
        return "".join([*parts, self.text[done:]])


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
        sources = code_cells(data)
    except NotANotebook as error:
        return Document({}, [str(error)])
    if sum(map(len, sources.values())) > MOST_CODE:
        return Document({}, [f"has code that {_too_large(MOST_CODE)}"])
    encoding = json.detect_encoding(data)
    document = Document({}, [], data.decode(encoding), encoding)
    for number, source in sources.items():
        try:
            document.cells[number] = Cell(split_lines(source), parse(source))
        except SyntaxError as error:
            document.problems.append(f"cell {number} {_does_not_parse(error)}")
    return document


def _source_span(text: str, source: object, after: int) -> tuple[int, int]:
    """Finds a cell's source in the notebook's text. Metadata may have a key of that name too."""
    for key in _SOURCE_KEY.finditer(text, after):
        value, end = json.JSONDecoder().raw_decode(text, key.end())
        if value == source:
            return key.end(), end
    return after, after


def _edited_cell(source: str, python: list[str], edits: Sequence[Edit]) -> str:
    """A line such as `%time f()` was parsed without its beginning, so its columns move by that much."""
    lines = split_lines(source)

    def moved(place: Place) -> Place:
        line, column = place
        if line > len(python) or not column:
            return place
        return line, column + len(lines[line - 1].encode()) - len(python[line - 1].encode())

    return applied(source, (Edit(moved(one.start), moved(one.end), one.text) for one in edits))


def _written_like(old: str, source: str) -> str:
    """Writes a cell's source as JSON in the layout that it had, so that a diff shows only the edits."""
    escapes = old.isascii() and "\\u" in old
    if not (layout := re.fullmatch(r"\[(\s*).*\"(\s*)\]", old, re.DOTALL)):
        return json.dumps(source, ensure_ascii=escapes)
    lines = (json.dumps(line, ensure_ascii=escapes) for line in split_lines(source))
    return f"[{layout[1]}{f',{layout[1] or chr(32)}'.join(lines)}{layout[2]}]"
