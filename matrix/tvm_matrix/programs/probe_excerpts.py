"""This module cuts definitions out of the probe's source, so that a reproducer does what a cell did."""

import ast
import posixpath
from collections.abc import Iterable

from tvm_matrix.files import PACKAGE


def excerpt(wanted: Iterable[tuple[str, str]]) -> tuple[set[str], list[str]]:
    """Takes pairs of a probe's file and a name. Returns imports, and definitions in the order of need."""
    imports: set[str] = set()
    definitions: list[str] = []
    homes: dict[str, str] = {}

    def take(file: str, name: str) -> None:
        source = (PACKAGE / "probe" / file).read_text(encoding="utf-8")
        node = next((node for node in ast.parse(source).body if name in _bound_by(node)), None)
        if isinstance(node, ast.ImportFrom) and node.level:
            module = ("../" * (node.level - 1)) + (node.module or "").replace(".", "/")
            take(posixpath.normpath(posixpath.join(posixpath.dirname(file), f"{module}.py")), name)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if name == _name_of(alias)]
            imports.add(ast.unparse(node))
        elif node and name not in homes:
            homes[name] = file
            for used in _names_used(node):
                take(file, used)
            definitions.append(_without_annotations(node, source))
        elif node:
            assert homes[name] == file, f"{homes[name]} and {file} both define {name}"

    for place in wanted:
        take(*place)
    return imports, definitions


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [_name_of(alias) for alias in node.names]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        parts = (part for part in ast.walk(node) if isinstance(part, ast.Name))
        return [part.id for part in parts if isinstance(part.ctx, ast.Store)]
    return [node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else []


def _names_used(node: ast.stmt) -> list[str]:
    """Returns the names that a definition needs, less its own variables and what only annotates."""
    parts = list(ast.walk(node))
    annotating = {inner for note in _annotations(node) for inner in ast.walk(note)}
    names = [part for part in parts if isinstance(part, ast.Name) and part not in annotating]
    own = {part.arg for part in parts if isinstance(part, ast.arg)}
    own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return list(dict.fromkeys(name.id for name in names if name.id not in own))


def _annotations(node: ast.stmt) -> list[ast.expr]:
    """Returns a definition's annotations, except those that make the fields of a NamedTuple."""
    is_named_tuple = "NamedTuple" in map(ast.unparse, getattr(node, "bases", ()))
    parts = () if is_named_tuple else ast.walk(node)
    fields = (getattr(part, field, None) for part in parts for field in ("annotation", "returns"))
    return list(filter(None, fields))


def _without_annotations(node: ast.stmt, source: str) -> str:
    """Returns a definition as it is written, comments included, but with no annotations."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    lines = source.splitlines()
    for note in sorted(_annotations(node), key=lambda note: -note.col_offset):
        if note.lineno == note.end_lineno:
            line = lines[note.lineno - 1]
            before = line[: note.col_offset].removesuffix(" -> ").removesuffix(": ")
            lines[note.lineno - 1] = before + line[note.end_col_offset :]
    return "\n".join(lines[first - 1 : node.end_lineno])
