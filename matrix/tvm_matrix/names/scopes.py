"""These types hold what a program's variables stand for, and each use of one of TVM's names."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple, Protocol, TypeAlias

from tvm_matrix.names.guards import Guard, Test

Import: TypeAlias = ast.Import | ast.ImportFrom
# A method is called on an instance. A starred word may come from an `import *`. Text is a name in a string.
# An override is a method that the program defines in a subclass.
Form: TypeAlias = Literal["import", "attribute", "method", "starred", "text", "override"]
# A type is what `isinstance` or a class statement takes. A discarded call is a statement by itself.
Role: TypeAlias = Literal["type", "annotation", "discarded", "decorator"]
# TVMScript or an annotation in a string can be rewritten only where the file spells it without escapes.
Quoting: TypeAlias = Literal["verbatim", "escaped"]


class Bound(NamedTuple):
    """A variable that stands for one of TVM's names, or for an instance of one of its classes."""

    # Several where branches bind it differently, as a fallback import does.
    names: tuple[str, ...]
    statement: Import | None = None
    instance: bool = False
    # The program has allowed for this much of the name to be missing.
    optional: tuple[str, ...] = ()
    # The part of `statement` that imported it from TVM. A copy of the variable, or a re-export, has none.
    alias: ast.alias | None = None


class ProjectModule(Protocol):
    def member(self, word: str) -> Bound | ProjectModule | None:
        """Returns the name of TVM's, or the module of the project's, that this module has under a word."""

    def words(self) -> list[str]:
        """Returns the words that `import *` takes from it."""


class Handed(NamedTuple):
    """A variable that stands for one of the project's own modules, which may hand on names of TVM's."""

    module: ProjectModule
    statement: Import


class Obtained(NamedTuple):
    """A variable that holds what a member such as `params` gave, or one item of it."""

    word: str


# A string may be a target, and a flag may hold the result of hasattr. None is anything else.
Meaning: TypeAlias = Bound | Handed | Obtained | ast.Constant | Test | None
Scope: TypeAlias = dict[str, Meaning]


class Use(NamedTuple):
    form: Form
    names: tuple[str, ...]
    node: ast.expr | ast.alias
    root: Bound
    guard: Guard
    cell: int | None = None
    call: ast.Call | None = None
    # The call's arguments that are literal strings, directly or through a variable.
    strings: tuple[ast.Constant, ...] = ()
    # The beginning of `node` that `root` is the meaning of.
    head: ast.expr | None = None
    role: Role | None = None
    # The definition that it decorates, or the assignment whose value it is.
    statement: ast.stmt | None = None
    quoting: Quoting | None = None


class FieldUse(NamedTuple):
    """An attribute of an object, which may be one of TVM's."""

    node: ast.Attribute
    # What made the object or what it is annotated with, and the member that gave it, where those are known.
    maker: str | None
    source: str
    # The words that the enclosing function has asked for with `hasattr` or `getattr`.
    probed: frozenset[str]
    guard: Guard
    cell: int | None
    quoting: Quoting | None


class TextUse(NamedTuple):
    """A literal string, which may be a name that TVM registers."""

    node: ast.Constant | ast.JoinedStr
    # The call of which it is an argument.
    call: ast.Call | None
    guard: Guard
    cell: int | None
    quoting: Quoting | None


class Uses(NamedTuple):
    names: list[Use]
    fields: list[FieldUse]
    texts: list[TextUse]
    # Strings that look like TVMScript, but do not parse or are only put together at run time.
    unread: list[TextUse]
    # The top-level packages that the program imports.
    packages: set[str]
    trees: list[ast.Module]


def merged(branches: list[Scope]) -> Scope:
    """Returns the variables as they are after one of several branches has run."""
    scope: Scope = {}
    for variable in {variable for branch in branches for variable in branch}:
        meanings = [branch[variable] for branch in branches if variable in branch]
        bound = [one for one in meanings if isinstance(one, Bound)]
        if all(one == meanings[0] for one in meanings):
            scope[variable] = meanings[0]
        elif not bound and (handed := [one for one in meanings if isinstance(one, Handed)]):
            scope[variable] = handed[0]
        elif not bound or any(one.instance for one in bound):
            scope[variable] = None
        else:
            names = tuple(dict.fromkeys(name for one in bound for name in one.names))
            optional = tuple(name for one in bound for name in one.optional)
            optional += () if bound == meanings else names
            scope[variable] = Bound(names, bound[0].statement, False, optional, bound[0].alias)
    return scope
