"""An edit replaces one stretch of a source, so that all else stays as its author wrote it."""

import ast
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple, TypeAlias

Node: TypeAlias = ast.stmt | ast.expr | ast.alias | ast.keyword
# A line from 1 and a column in bytes of UTF-8, as `ast` counts them.
Place: TypeAlias = tuple[int, int]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Edit(NamedTuple):
    start: Place
    end: Place
    text: str


def start_of(node: Node) -> Place:
    return node.lineno, node.col_offset


def end_of(node: Node) -> Place:
    return node.end_lineno or 0, node.end_col_offset or 0


def replaced(node: Node, text: str) -> Edit:
    return Edit(start_of(node), end_of(node), text)


def inserted(place: Place, text: str) -> Edit:
    return Edit(place, place, text)


def last_word_replaced(node: ast.Attribute, word: str) -> Edit:
    line, column = end_of(node)
    return Edit((line, column - len(node.attr.encode())), (line, column), word)


def split_lines(source: str) -> list[str]:
    """Splits where Python does. `str.splitlines` also splits at a form feed, for one."""
    return _LINE.findall(source)


def text_between(lines: list[str], start: Place, end: Place) -> str:
    data = "".join(lines[start[0] - 1 : end[0] - 1]).encode() + lines[end[0] - 1].encode()[: end[1]]
    return data[start[1] :].decode(errors="replace")


def applied(source: str, edits: Iterable[Edit]) -> str:
    """An edit that lies inside another is dropped, since its text is gone."""
    lines = [line.encode() for line in split_lines(source)]
    data, starts = b"".join(lines), [0, *accumulate(map(len, lines))]
    parts, done = [], 0
    for edit in sorted(
        set(edits), key=lambda one: (one.start, one.start != one.end, -one.end[0], -one.end[1])
    ):
        start, end = (starts[line - 1] + column for line, column in (edit.start, edit.end))
        if start >= done:
            parts += [data[done:start], edit.text.encode()]
            done = end
    return b"".join([*parts, data[done:]]).decode()
