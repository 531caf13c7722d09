"""This module tells whether all mentions of a variable are known, so that a rewrite may change it."""

import ast
from collections.abc import Iterable, Iterator


def variable_of(alias: ast.alias) -> str:
    return alias.asname or alias.name


def is_named_only_by(variable: str, known: Iterable[ast.AST | None], trees: Iterable[ast.AST]) -> bool:
    """A string may name a variable too, as in `__all__`."""
    mentions = (
        node
        for tree in trees
        for node in ast.walk(tree)
        if (isinstance(node, ast.Name) and node.id == variable)
        or (isinstance(node, ast.Constant) and node.value == variable and isinstance(tree, ast.Module))
    )
    return set(mentions) <= set(known)


def holder_of(value: ast.AST, trees: Iterable[ast.Module]) -> tuple[str, ast.AST] | None:
    """Returns the one variable that a value is assigned to, and the function or module that can name it."""
    for tree in trees:
        for node, scope in _statements(tree, tree):
            match node:
                case ast.Assign([ast.Name(variable)], given) if given is value:
                    is_shared = any(isinstance(one, ast.Global | ast.Nonlocal) for one in ast.walk(scope))
                    # A class's variable is reached as an attribute, which cannot be followed.
                    return (
                        None if isinstance(scope, ast.ClassDef) else (variable, tree if is_shared else scope)
                    )
    return None


def _statements(node: ast.AST, scope: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child, scope
            is_scope = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            yield from _statements(child, child if is_scope else scope)
