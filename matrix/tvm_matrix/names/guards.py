"""A guard, such as `try` or `hasattr`, keeps a program going where a name is missing."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tvm_matrix.names.inventory import Inventory

_CAUGHT = {
    "ImportError": {"import"},
    "ModuleNotFoundError": {"import"},
    "AttributeError": {"attribute"},
    "TypeError": {"keyword"},
    "ValueError": {"spelling"},
}
EVERYTHING = frozenset().union(*_CAUGHT.values())
_LEAVING_CALLS = {"exit", "skip", "quit"}


class Condition(NamedTuple):
    """The guarded code runs only where all of these names are present, or only where one is not."""

    names: tuple[str, ...]
    present: bool

    def may_fail(self, inventory: Inventory) -> bool:
        answers = [inventory.has(name) for name in self.names]
        return not all(answers) if self.present else False not in answers


# A test that cannot be worked out from names, such as one of TVM's version.
UNDECIDED = Condition((), present=False)


class Guard(NamedTuple):
    # Which failures are caught: of an import, an attribute, a keyword or a spelling.
    catches: frozenset[str] = frozenset()
    conditions: tuple[Condition, ...] = ()

    def covers(self, failure: str, inventory: Inventory) -> bool:
        return failure in self.catches or any(one.may_fail(inventory) for one in self.conditions)

    def catching(self, failures: frozenset[str]) -> Guard:
        return Guard(self.catches | failures, self.conditions)

    def given(self, conditions: tuple[Condition, ...]) -> Guard:
        return Guard(self.catches, self.conditions + conditions) if conditions else self


class Test(NamedTuple):
    """A test holds the conditions that are known where an expression is true, and where it is false."""

    true: tuple[Condition, ...] = ()
    false: tuple[Condition, ...] = ()


def caught_by(exceptions: ast.expr | None) -> frozenset[str]:
    if isinstance(exceptions, ast.Tuple):
        return frozenset().union(*map(caught_by, exceptions.elts))
    word = last_word(exceptions) if exceptions else "BaseException"
    return EVERYTHING if word in ("Exception", "BaseException") else frozenset(_CAUGHT.get(word, ()))


def gives_up(block: list[ast.stmt]) -> bool:
    """Whether an exception's handler ends the program anyway, so that it guards nothing."""
    match block[-1]:
        case ast.Expr(ast.Call(function)):
            return last_word(function) in ("exit", "quit")
    return isinstance(block[-1], ast.Raise)


def leaves(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.Return() | ast.Raise() | ast.Continue() | ast.Break()]:
            return True
        case [ast.Expr(ast.Call(function))]:
            return last_word(function) in _LEAVING_CALLS
    return False


def last_word(node: ast.AST) -> str:
    match node:
        case ast.Call(inner) | ast.Subscript(inner):
            return last_word(inner)
        case ast.Attribute(attr=word) | ast.Name(word):
            return word
    return ""
