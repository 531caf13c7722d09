"""This module works out what an expression stands for, from what the program's variables stand for."""

import ast

from tvm_matrix.names.guards import UNDECIDED, Condition, Guard, Test, last_word
from tvm_matrix.names.scopes import Bound, Meaning, Scope, merged


def is_tvm(name: str) -> bool:
    return name.partition(".")[0] == "tvm"


def meaning_of(node: ast.expr, scope: Scope, guard: Guard) -> Meaning:
    match node:
        case ast.Constant(str()):
            return node
        case ast.Name(variable):
            return scope.get(variable)
        case ast.IfExp(_, one, other):
            return merged([{"": meaning_of(one, scope, guard)}, {"": meaning_of(other, scope, guard)}])[""]
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word)), _]):
            found = resolve(ast.Attribute(owner, word), scope)
            return found and found._replace(optional=found.names) if found and not found.instance else None
    if found := resolve(node, scope):
        allowed = "attribute" in guard.catches or bool(guard.conditions)
        keep = not found.instance or isinstance(node, ast.Call)
        optional = found.optional + found.names if allowed else found.optional
        return found._replace(optional=optional) if keep else None
    return test if any(test := as_test(node, scope)) else None


def resolve(node: ast.AST, scope: Scope) -> Bound | None:
    match node:
        case ast.Name(variable):
            found = scope.get(variable)
            return found if isinstance(found, Bound) else None
        case ast.Attribute(owner, word) | ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word))]):
            found = resolve(owner, scope)
            if found and not found.instance:
                return found._replace(names=tuple(f"{name}.{word}" for name in found.names))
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
