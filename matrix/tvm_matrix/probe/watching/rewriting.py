"""Compiles a script with calls that tell of its checks, its `except` blocks and its test functions.

The file keeps its text and the code its line numbers, so tracebacks and TVMScript see the script as written.
"""

from __future__ import annotations

import ast
from typing import Any

# The builtin that the added statements call.
LISTENER = "__tvm_matrix__"
_PROBING = {"ImportError", "ModuleNotFoundError", "AttributeError", "TypeError"}


def compile_watched(source: str, path: str) -> Any:
    tree = ast.parse(source, path)
    return compile(_Rewriter(_names_of_tvm(tree)).visit(tree), path, "exec", dont_inherit=True)


def _names_of_tvm(tree: ast.AST) -> set[str]:
    return {
        alias.asname or alias.name.partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).startswith("tvm")
    }


def _telling(event: str, place: ast.AST, *arguments: object) -> ast.stmt:
    statement = ast.parse(f"{LISTENER}.{event}(*{arguments!r})").body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


class _Rewriter(ast.NodeTransformer):
    def __init__(self, names_of_tvm: set[str]) -> None:
        self._names_of_tvm = names_of_tvm

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        # PyTorch's tracers would trace the added calls too.
        is_module = any(getattr(item, "name", "") == "forward" for item in node.body)
        return node if is_module else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        self.generic_visit(node)
        if node.name.startswith("test"):
            node.body.insert(bool(ast.get_docstring(node)), _telling("entered", node.body[0], node.name))
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        return [node, _telling("checked", node, False)]

    def visit_Expr(self, node: ast.Expr) -> Any:
        function = getattr(node.value, "func", None)
        name = getattr(function, "attr", getattr(function, "id", ""))
        return [node, _telling("checked", node, "close" in name)] if name.startswith("assert") else node

    def visit_With(self, node: ast.With) -> Any:
        self.generic_visit(node)
        names = [getattr(getattr(item.context_expr, "func", None), "attr", "") for item in node.items]
        expects = any(name.startswith(("raises", "assertRaises")) for name in names)
        return [node, _telling("checked", node, False)] if expects else node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        """A "fallback" asks TVM in another way, and "probing" expects a name to be missing."""
        caught = {getattr(name, "id", "") for name in ast.walk(node.type)} - {""} if node.type else set()
        body = ast.Module(node.body, [])
        used = {getattr(inner, "id", "") for inner in ast.walk(body)}
        how = "probing" if caught & _PROBING else "caught"
        if (_names_of_tvm(body) or used & self._names_of_tvm) and "print" not in used:
            how = "fallback"
        self.generic_visit(node)
        node.body.insert(0, _telling("caught", node.body[0], how))
        return node
