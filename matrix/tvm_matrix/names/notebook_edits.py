"""This module writes edits into a notebook's text, and refuses any that would change more than it says."""

import ast
import json
import re
from collections.abc import Mapping, Sequence

from tvm_matrix.names.edits import Edit, Place, applied, split_lines, text_between
from tvm_matrix.names.notebooks import without_magic
from tvm_matrix.names.syntax import parse

_SOURCE_KEY = re.compile(r'"source"\s*:\s*')


class UnsafeEdit(Exception):
    """Its message is meant to follow the file's name."""


def edited_notebook(text: str, edits: Mapping[int | None, Sequence[Edit]]) -> str:
    """The edits have their places in each cell's Python, which lacks IPython's words. Raises UnsafeEdit."""
    wanted, parts, done = json.loads(text), [], 0
    for number, cell in enumerate(wanted["cells"], 1):
        start, end = _source_span(text, cell.get("source"), done)
        written = text[start:end]
        if edits.get(number):
            source = _edited_cell("".join(cell["source"]), edits[number])
            if source is None:
                raise UnsafeEdit(f"would change beyond its edits, around IPython's words in cell {number}")
            written = _written_like(written, source)
            cell["source"] = json.loads(written)
        parts += [text[done:start], written]
        done = end
    result = "".join([*parts, text[done:]])
    if json.loads(result) != wanted:
        raise UnsafeEdit("would change outside its cells' code")
    return result


def _source_span(text: str, source: object, after: int) -> tuple[int, int]:
    """Finds a cell's source in the notebook's text. Metadata may have a key of that name too."""
    for key in _SOURCE_KEY.finditer(text, after):
        value, end = json.JSONDecoder().raw_decode(text, key.end())
        if value == source:
            return key.end(), end
    return after, after


def _edited_cell(source: str, edits: Sequence[Edit]) -> str | None:
    """Returns None unless each edit replaces the same text in the cell as in its Python, to the same end."""
    python = without_magic(source)
    lines, read = split_lines(source), split_lines(python)
    moved = [Edit(_moved(one.start, lines, read), _moved(one.end, lines, read), one.text) for one in edits]
    for one, there in zip(edits, moved, strict=True):
        if (line := one.start[0]) > len(read):
            continue
        old = text_between([*read, ""], one.start, one.end)
        # A magic runs the rest of its line, so a line break that comes or goes would give it other code.
        has_magic = lines[line - 1].strip() != read[line - 1].strip()
        moves_magic = has_magic and "\n" in old + one.text and there.start[1] > 0
        if moves_magic or old != text_between([*lines, ""], there.start, there.end):
            return None
    result = applied(source, moved)
    try:
        is_same = ast.dump(parse(without_magic(result))) == ast.dump(parse(applied(python, edits)))
    except SyntaxError:
        return None
    return result if is_same else None


def _moved(place: Place, lines: list[str], read: list[str]) -> Place:
    """What follows a magic keeps its distance from the line's end, and what precedes it from the indent."""
    line, column = place
    if line > len(read):
        return place
    written, python = lines[line - 1].encode(), read[line - 1].encode()
    if written.endswith(python[column:]):
        return line, column + len(written) - len(python)
    return line, column + (len(written) - len(written.lstrip())) - (len(python) - len(python.lstrip()))


def _written_like(old: str, source: str) -> str:
    """Writes a cell's source as JSON in the layout that it had, so that a diff shows only the edits."""
    escapes = old.isascii() and "\\u" in old
    if not (layout := re.fullmatch(r"\[(\s*).*\"(\s*)\]", old, re.DOTALL)):
        return json.dumps(source, ensure_ascii=escapes)
    lines = (json.dumps(line, ensure_ascii=escapes) for line in split_lines(source))
    return f"[{layout[1]}{f',{layout[1] or chr(32)}'.join(lines)}{layout[2]}]"
