"""This module works out what the statements of a module or class bind, without running them."""

from __future__ import annotations

import ast
import builtins
import importlib.util
from typing import TYPE_CHECKING

from tvm_matrix.names.guards import last_word
from tvm_matrix.names.reading.objects import Function, Thing, parameters_of, wrapped_by

if TYPE_CHECKING:
    from tvm_matrix.names.reading.importer import Importer

# These bases of other packages add no public names.
_EMPTY_BASES = {"ABC", "Generic", "Protocol"}
_PLAIN_DECORATORS = {
    "staticmethod",
    "classmethod",
    "abstractmethod",
    "overload",
    "contextmanager",
    "lru_cache",
}


class Body:
    def __init__(self, modules: Importer, owner: Thing, package: str, outer: Body | None = None) -> None:
        self._modules, self._owner, self._package, self._outer = modules, owner, package, outer
        self._prefix = owner.home + ("." if outer else ":")

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        members = self._owner.members
        match node:
            case ast.Import():
                for alias in node.names:
                    module, top = self._modules.load(alias.name), alias.name.partition(".")[0]
                    members[alias.asname or top] = module if alias.asname else self._modules.load(top)
            case ast.ImportFrom():
                self._import_from(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                members[node.name] = self._function(node)
                self._owner.open |= node.name == "__getattr__" and not self._outer
            case ast.ClassDef():
                members[node.name] = self._class(node)
            case ast.Assign():
                for target in node.targets:
                    self._assign(target, node.value)
            case ast.AnnAssign(value=ast.expr() as value):
                self._assign(node.target, value)
            case ast.AugAssign(target=ast.Name() as target):
                self._assign(target, ast.BinOp(target, node.op, node.value))
            case ast.Delete():
                for target in node.targets:
                    members.pop(ast.unparse(target), None)
            case ast.If(test) if last_word(test) == "TYPE_CHECKING" or "__main__" in ast.unparse(test):
                self.run(node.orelse)
            case ast.If():
                self._either(node.body, node.orelse)
            case ast.Try():
                self._either(node.body + node.orelse, [s for handler in node.handlers for s in handler.body])
                self.run(node.finalbody)
            case ast.For():
                self._assign(node.target, node)
                self.run(node.body)
            case ast.With():
                self.run(node.body)
            case ast.Expr(ast.Call() as call):
                self._call(call)

    def _either(self, likely: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        """Both branches bind, since a build's options decide which runs."""
        before = dict(self._owner.members)
        self.run(likely)
        bound = {
            name: new for name, new in self._owner.members.items() if new and new is not before.get(name)
        }
        self.run(otherwise)
        self._owner.members |= bound

    def _import_from(self, node: ast.ImportFrom) -> None:
        try:
            name = importlib.util.resolve_name("." * node.level + (node.module or ""), self._package)
        except ImportError:
            return
        module = self._modules.load(name)
        for alias in node.names:
            if alias.name != "*":
                found = module and self._modules.attribute(module, alias.name)
                self._owner.members[alias.asname or alias.name] = found
            elif module is None:
                self._owner.open = True
            elif (listed := module.members.get("__all__")) and listed.strings is not None:
                self._owner.members |= {
                    word: self._modules.attribute(module, word) for word in listed.strings
                }
                self._owner.open |= module.open
            else:
                self._owner.members |= {word: one for word, one in module.members.items() if word[0] != "_"}
                self._owner.open |= module.open or "__all__" in module.members

    def _function(self, node: Function) -> Thing:
        decorators = {last_word(one): one for one in node.decorator_list}
        if decorators.keys() & {"property", "setter", "cached_property"}:
            return Thing("value", self._prefix + node.name, open=True)
        parameters: list[str] | None = parameters_of(
            node, bool(self._outer) and "staticmethod" not in decorators
        )
        function = Thing("function", self._prefix + node.name, definition=node)
        for word, decorator in decorators.items():
            maker = self._value(decorator.func if isinstance(decorator, ast.Call) else decorator)
            if maker and maker.definition:
                parameters = wrapped_by(maker.definition, parameters)
            elif word not in _PLAIN_DECORATORS:
                parameters = None
            # Such as tvm.target.generic_func, which adds `register`.
            function.open |= word not in _PLAIN_DECORATORS
        function.parameters = parameters
        return function

    def _class(self, node: ast.ClassDef) -> Thing:
        made = Thing("class", self._prefix + node.name)
        for expression in node.bases:
            word = last_word(expression)
            base = self._value(expression.value if isinstance(expression, ast.Subscript) else expression)
            if base and base.kind == "class":
                made.bases.append(base)
            elif hasattr(builtins, word):
                made.members |= {name: None for name in vars(getattr(builtins, word)) if name[0] != "_"}
                made.open |= word.endswith(("Error", "Exception"))
            else:
                made.open |= word not in _EMPTY_BASES
        Body(self._modules, made, self._package, self).run(node.body)
        maker = made.find("__init__") or made.find("__new__")
        made.parameters = maker.parameters if maker else None
        for decorator in node.decorator_list:
            match decorator:
                case ast.Call(args=[ast.Constant(str(key)), *_]) if "register_" in last_word(decorator):
                    for name in self._modules.native.fields(key):
                        made.members.setdefault(name, Thing("value", f"{made.home}.{name}", open=True))
                case _ if "register_" not in last_word(decorator):
                    made.open = True
                    made.parameters = made.parameters if "__init__" in made.members else None
                    # TVM's decorators for passes and visitors put another class in its place.
                    if self._value(getattr(decorator, "func", decorator)):
                        made.members, made.bases = {}, []
        return made

    def _assign(self, target: ast.expr, value: ast.AST) -> None:
        match target:
            case ast.Name("__slots__"):
                self._owner.members |= dict.fromkeys(self._strings(value) or ())
            case ast.Name(name):
                self._owner.members[name] = self._made(self._prefix + name, value)
            case ast.Attribute(parent, name) if owner := self._value(parent):
                owner.members[name] = self._made(f"{owner.home}{'.:'[owner.kind == 'module']}{name}", value)
            case ast.Tuple(targets) | ast.List(targets):
                for one in targets:
                    self._assign(one, ast.Pass())
            case ast.Subscript(ast.Call(ast.Name("globals" | "locals" | "vars"))):
                self._owner.open = True

    def _made(self, home: str, node: ast.AST) -> Thing | None:
        match node:
            case ast.Name() | ast.Attribute() if found := self._value(node):
                return found
            case ast.Lambda():
                return Thing("function", home, parameters=parameters_of(node, False))
            case ast.Call(function, arguments) if maker := self._value(function):
                if maker.kind == "class":
                    call = maker.find("__call__")
                    # Its constructor may set any attribute.
                    return Thing(
                        "value", home, bases=[maker], parameters=call.parameters if call else None, open=True
                    )
                inner = self._value(arguments[0]) if arguments else None
                if maker.definition and inner and "wraps" in ast.dump(maker.definition):
                    return Thing("function", home, parameters=wrapped_by(maker.definition, inner.parameters))
        return Thing("value", home, open=True, strings=self._strings(node))

    def _value(self, node: ast.AST) -> Thing | None:
        match node:
            case ast.Name(name) if name in self._owner.members or not self._outer:
                return self._owner.members.get(name)
            case ast.Name() if self._outer:
                return self._outer._value(node)
            case ast.Attribute(parent, name) if owner := self._value(parent):
                return self._modules.attribute(owner, name)
        return None

    def _strings(self, node: ast.AST) -> list[str] | None:
        match node:
            case ast.Constant(str(word)):
                return [word]
            case ast.Starred(inner):
                return self._strings(inner)
            case ast.List(parts) | ast.Tuple(parts):
                lists = [self._strings(part) for part in parts]
            case ast.BinOp(left, ast.Add(), right):
                lists = [self._strings(left), self._strings(right)]
            case _:
                found = self._value(node)
                return found.strings if found else None
        return None if None in lists else [word for words in lists for word in words or ()]

    def _call(self, call: ast.Call) -> None:
        words = [one.value if isinstance(one, ast.Constant) else None for one in call.args]
        match last_word(call), words:
            case "register_dialect", [str(name), str(place)]:
                self._modules.dialects[name] = place
            case "append" | "extend", [_] if grown := self._value(getattr(call.func, "value", call)):
                # A loop makes names for __all__, such as float16x4, out of the words in another list.
                members = self._owner.members
                stems = tuple(word for one in members.values() if one for word in one.strings or () if word)
                made = [name for name in members if name.startswith(stems)]
                if grown.strings is not None:
                    grown.strings += self._strings(call.args[0]) or made
            case "setattr", [_, str(name), _]:
                self._assign(ast.Attribute(call.args[0], name), call.args[2])
            case "setattr", _ if owner := self._value(call.args[0]):
                owner.open = True
            case "_init_api" | "init_ffi_api", [str(prefix), *rest]:
                into = rest[0] if rest else prefix
                module = (self._modules.load(into) if isinstance(into, str) else None) or self._owner
                for name in self._modules.native.functions(prefix):
                    module.members[name] = Thing("function", f"{module.home}:{name}", open=True)
                # Macros paste together many names of the private modules.
                module.open |= not self._modules.native.found or "._" in module.home
