"""These types hold what a program's variables stand for, and each use of one of TVM's names."""

import ast
from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.names.guards import Guard, Test

Import: TypeAlias = ast.Import | ast.ImportFrom
# A method is called on an instance. A starred word may come from an `import *`. Text is a name in a string.
Form: TypeAlias = Literal["import", "attribute", "method", "starred", "text"]


class Bound(NamedTuple):
    """A variable that stands for one of TVM's names, or for an instance of one of its classes."""

    # Several where branches bind it differently, as a fallback import does.
    names: tuple[str, ...]
    statement: Import | None = None
    instance: bool = False
    # The program has allowed for this much of the name to be missing.
    optional: tuple[str, ...] = ()


# A string may be a target, and a flag may hold the result of hasattr. None is anything else.
Meaning: TypeAlias = Bound | ast.Constant | Test | None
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


def merged(branches: list[Scope]) -> Scope:
    """Returns the variables as they are after one of several branches has run."""
    scope: Scope = {}
    for variable in {variable for branch in branches for variable in branch}:
        meanings = [branch[variable] for branch in branches if variable in branch]
        bound = [one for one in meanings if isinstance(one, Bound)]
        if all(one == meanings[0] for one in meanings):
            scope[variable] = meanings[0]
        elif not bound or any(one.instance for one in bound):
            scope[variable] = None
        else:
            names = tuple(dict.fromkeys(name for one in bound for name in one.names))
            optional = tuple(name for one in bound for name in one.optional)
            scope[variable] = Bound(
                names, bound[0].statement, False, optional if bound == meanings else optional + names
            )
    return scope
