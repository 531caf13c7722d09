"""This module works out what an expression stands for, from what the program's variables stand for."""

import ast

from tvm_matrix.names.guards import UNDECIDED, Condition, Guard, Test, last_word
from tvm_matrix.names.scopes import Bound, Handed, Import, Meaning, Obtained, ProjectModule, Scope, merged


def is_tvm(name: str) -> bool:
    return name.partition(".")[0] == "tvm"


def meaning_of(node: ast.expr, scope: Scope, guard: Guard) -> Meaning:
    match node:
        case ast.Constant(str()):
            return node
        case ast.Name(variable):
            meaning = scope.get(variable)
            return meaning._replace(alias=None) if isinstance(meaning, Bound) else meaning
        case ast.IfExp(_, one, other):
            return merged([{"": meaning_of(one, scope, guard)}, {"": meaning_of(other, scope, guard)}])[""]
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word)), _]):
            found = resolve(ast.Attribute(owner, word), scope)
            return (
                found and found._replace(optional=found.names, alias=None)
                if found and not found.instance
                else None
            )
    if found := resolve(node, scope):
        allowed = "attribute" in guard.catches or bool(guard.conditions)
        keep = not found.instance or isinstance(node, ast.Call)
        optional = found.optional + found.names if allowed else found.optional
        return found._replace(optional=optional, alias=None) if keep else None
    return test if any(test := as_test(node, scope)) else Obtained(source_of(node, scope))


def narrowed(test: ast.expr, scope: Scope) -> Scope:
    """Returns the variables whose class is known where a test with `isinstance` is true."""
    match test:
        case ast.Call(ast.Name("isinstance"), [ast.Name(variable), kind]):
            found = resolve(kind, scope)
            return (
                {variable: found._replace(instance=True, alias=None)} if found and not found.instance else {}
            )
        case ast.BoolOp(ast.And(), values):
            return {variable: kind for one in values for variable, kind in narrowed(one, scope).items()}
    return {}


def source_of(node: ast.expr, scope: Scope) -> str:
    """Returns the last member that an expression went through: `params` for `list(f.params)[0]`."""
    match node:
        case ast.Name(variable):
            return found.word if isinstance(found := scope.get(variable), Obtained) else ""
        case ast.Call(ast.Name("list" | "tuple" | "sorted" | "reversed" | "set"), [inner, *_]):
            return source_of(inner, scope)
        case ast.Subscript(inner) | ast.Call(ast.Attribute(inner, "keys")):
            return source_of(inner, scope)
    return last_word(node)


def handed_on(found: Bound | ProjectModule | None, statement: Import) -> Bound | Handed | None:
    """Returns what a member of one of the project's modules means to the file whose statement imports it."""
    if isinstance(found, Bound):
        return found._replace(statement=statement, alias=None)
    return Handed(found, statement) if found else None


def _through_project(node: ast.AST, scope: Scope) -> Bound | Handed | None:
    match node:
        case ast.Name(variable) if isinstance(found := scope.get(variable), Handed):
            return found
        case ast.Attribute(owner, word) if isinstance(inner := _through_project(owner, scope), Handed):
            return handed_on(inner.module.member(word), inner.statement)
    return None


def resolve(node: ast.AST, scope: Scope) -> Bound | None:
    match node:
        case ast.Name(variable):
            found = scope.get(variable)
            return found if isinstance(found, Bound) else None
        case ast.Attribute(owner, word) | ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word))]):
            found = resolve(owner, scope)
            if found and not found.instance:
                return found._replace(names=tuple(f"{name}.{word}" for name in found.names))
            if not found and isinstance(handed := _through_project(node, scope), Bound):
                return handed
        case ast.Call(function, [ast.Constant(str(name))]) if last_word(function) == "import_module":
            return Bound((name,)) if is_tvm(name) else None
        case ast.Call(function):
            found = resolve(function, scope)
            return found._replace(instance=True) if found and not found.instance else None
    return None


def as_test(node: ast.expr, scope: Scope) -> Test:
    match node:
        case ast.Call(ast.Name("hasattr" | "getattr"), [owner, ast.Constant(str(word)), *_]):
            if found := resolve(owner, scope):
                names = (f"{found.names[0]}.{word}",)
                return Test((Condition(names, True),), (Condition(names, False),))
        case ast.UnaryOp(ast.Not(), inner) | ast.Compare(inner, [ast.Is()], [ast.Constant(None)]):
            return Test(*reversed(as_test(inner, scope)))
        case ast.Compare(inner, [ast.IsNot()], [ast.Constant(None)]):
            return as_test(inner, scope)
        case ast.BoolOp(operator, values):
            tests = [as_test(one, scope) for one in values]
            true, false = (sum(conditions, ()) for conditions in zip(*tests, strict=True))
            if isinstance(operator, ast.And):
                return Test(true, (UNDECIDED,) if false else ())
            return Test((UNDECIDED,) if true else (), false)
        case ast.Name(variable) if isinstance(flag := scope.get(variable), Test):
            return flag
    if last_word(node) == "TYPE_CHECKING":
        return Test(true=(UNDECIDED,))
    if isinstance(node, ast.Compare | ast.Call) and any(_is_version(one, scope) for one in ast.walk(node)):
        return Test((UNDECIDED,), (UNDECIDED,))
    return Test()


def _is_version(node: ast.AST, scope: Scope) -> bool:
    if isinstance(node, ast.Name):
        return "tvm" in node.id.lower() and "ver" in node.id.lower()
    return isinstance(node, ast.Attribute) and node.attr == "__version__" and bool(resolve(node, scope))
