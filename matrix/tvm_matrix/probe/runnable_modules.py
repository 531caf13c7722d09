"""Lists the names of tests, scripts and servers by reading them, since importing them would run them."""

from __future__ import annotations

import ast
import re
from typing import Any, Iterator

_BY_NAME = re.compile(r"^tvm\.exec\.|\.(tests?|test_\w+|conftest|examples|setup)(\.|$)")
_STARTS = re.compile(r"_?(main|parse_args|parse_known_args|serve_forever|setup|Server|Tracker|Proxy)")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def is_program(name: str, source: bytes) -> bool:
    if _BY_NAME.search(name):
        return True
    # Most files need no parsing.
    if not re.search(_STARTS.pattern.encode() + rb"\(|sys\.argv", source):
        return False
    for node in _run_on_import(_parsed(source)):
        called = node.func if isinstance(node, ast.Call) else None
        if _STARTS.fullmatch(getattr(called, "attr", None) or getattr(called, "id", "")):
            return True
        if isinstance(node, ast.Attribute) and node.attr == "argv":
            return True
    return False


def outline(name: str, source: bytes) -> dict[str, list[Any]]:
    """Returns entries for what the module binds, with no parameters and no methods."""
    entries: dict[str, list[Any]] = {}
    members: dict[str, str] = {}
    for node in _run_on_import(_parsed(source)):
        if isinstance(node, ast.alias):
            members[node.asname or node.name.partition(".")[0]] = ""
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id[0] != "_":
            members[node.id] = f"{name}:{node.id}"
            entries[members[node.id]] = ["value", {}, [], None, True]
        elif isinstance(node, _DEFINITIONS) and node.name[0] != "_":
            members[node.name] = f"{name}:{node.name}"
            kind = "class" if isinstance(node, ast.ClassDef) else "function"
            entries[members[node.name]] = [kind, {}, [], None, True]
    public = {word: home for word, home in members.items() if word[0] not in "_*"}
    return {**entries, name: ["module", public, [], None, "*" in members]}


def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # then importing it runs nothing either
        return ast.parse("")


def _run_on_import(module: ast.Module) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [module]
    for node in waiting:
        yield node
        if isinstance(node, ast.If) and "'__main__'" in ast.dump(node.test):
            waiting += node.orelse
        elif not isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            waiting += ast.iter_child_nodes(node)
