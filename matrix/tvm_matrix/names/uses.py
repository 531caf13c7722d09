"""This module finds where a program uses TVM's names, through its imports and aliases, without running it."""

import ast
import builtins
from collections import deque
from collections.abc import Mapping

from tvm_matrix.names.guards import Condition, Guard, caught_by, gives_up, last_word, leaves
from tvm_matrix.names.meanings import as_test, is_tvm, meaning_of, resolve
from tvm_matrix.names.scopes import Bound, Form, Import, Meaning, Scope, Use, merged

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def find_uses(cells: Mapping[int | None, ast.Module]) -> list[Use]:
    """A notebook's cells share their variables. A Python file is the one cell None."""
    return _Finder().run(cells)


class _Finder:
    def __init__(self) -> None:
        self._uses: list[Use] = []
        self._scope: Scope = {}
        self._guard = Guard()
        self._cell: int | None = None
        # A function's body sees what is bound after it, so it waits for the end of the scope around it.
        self._waiting: list[tuple[_Function, Scope, Guard, int | None]] = []
        self._stars: list[str] = []
        # Names that the program itself puts into TVM, in place of missing ones.
        self._patched: tuple[str, ...] = ()

    def run(self, cells: Mapping[int | None, ast.Module]) -> list[Use]:
        for self._cell, tree in cells.items():
            self._block(tree.body)
        functions = deque((*one, self._scope) for one in self._waiting)
        while functions:
            function, parameters, self._guard, self._cell, outer = functions.popleft()
            self._scope, self._waiting = outer | parameters, []
            self._block(function.body if isinstance(function.body, list) else [ast.Expr(function.body)])
            functions += ((*one, self._scope) for one in self._waiting)
        return self._uses

    def _block(self, statements: list[ast.stmt], guard: Guard | None = None) -> None:
        before = self._guard
        self._guard = guard or before
        for statement in statements:
            self._statement(statement)
        self._guard = before

    def _branch(self, statements: list[ast.stmt], scope: Scope, guard: Guard) -> Scope:
        self._scope = dict(scope)
        self._block(statements, guard)
        return self._scope

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, value):
                self._visit(value)
                meaning = meaning_of(value, self._scope, self._guard)
                for target in targets:
                    self._bind(target, meaning)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.If():
                self._if(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                guard = self._guard
                for item in items:
                    self._visit(item)
                    call = item.context_expr
                    if isinstance(call, ast.Call) and last_word(call) in ("suppress", "raises"):
                        guard = guard.catching(caught_by(ast.Tuple(call.args)))
                self._block(body, guard)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node)
                self._scope[node.name] = None
            case ast.ClassDef():
                self._visit(*node.decorator_list, *node.bases, *node.keywords)
                outer = self._scope
                self._branch(node.body, outer, self._guard)
                self._scope = outer | {node.name: None}
            case ast.For(target, values, body, orelse) | ast.AsyncFor(target, values, body, orelse):
                self._visit(values, target)
                self._block(body + orelse)
            case ast.AnnAssign(target, annotation, value):
                self._visit(annotation, value)
                self._bind(target, meaning_of(value, self._scope, self._guard) if value else None)
            case _:
                self._visit(*ast.iter_child_nodes(node))

    def _import(self, node: Import) -> None:
        package = "" if isinstance(node, ast.Import) else "." * node.level + f"{node.module}."
        for alias in node.names:
            name = (package + alias.name).removesuffix(".*")
            variable = alias.asname or alias.name.partition(".")[0]
            if alias.name == "*":
                self._stars.append(name)
            if not is_tvm(name):
                self._scope[variable] = None
                continue
            allowed = "import" in self._guard.catches or bool(self._guard.conditions)
            bound = Bound(
                (name if package or alias.asname else "tvm",), node, optional=(name,) if allowed else ()
            )
            if isinstance(before := self._scope.get(variable), Bound) and before.names == bound.names:
                bound = before._replace(optional=before.optional + bound.optional)
            self._scope[variable] = bound
            self._uses.append(Use("import", (name,), alias, Bound((name,), node), self._guard, self._cell))

    def _if(self, node: ast.If) -> None:
        self._visit(node.test)
        test, scope = as_test(node.test, self._scope), self._scope
        arms = [(node.body, test.true), (node.orelse, test.false)]
        after = [(self._branch(body, scope, self._guard.given(known)), body, known) for body, known in arms]
        staying = [(scope, known) for scope, body, known in after if not leaves(body)]
        self._scope = merged([scope for scope, _ in staying] or [scope])
        if len(staying) == 1:
            self._guard = self._guard.given(staying[0][1])

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        scope, guard, first = self._scope, self._guard, len(self._uses)
        caught = frozenset().union(*(caught_by(one.type) for one in node.handlers if not gives_up(one.body)))
        tried = self._branch(node.body, scope, guard.catching(caught))
        names = tuple(use.names[0] for use in self._uses[first:] if use.form in ("import", "attribute"))
        succeeded = (Condition(names, True),) if caught and names else ()
        branches = [self._branch(node.orelse, tried, guard.given(succeeded))]
        for handler in node.handlers:
            self._scope = scope
            self._visit(handler.type)
            fallback = guard.given((Condition(names, False),) if caught_by(handler.type) and names else ())
            after = self._branch(handler.body, scope | {handler.name or "": None}, fallback)
            branches += [] if leaves(handler.body) else [after]
        self._scope = merged(branches)
        self._block(node.finalbody)

    def _function(self, node: _Function) -> None:
        given = node.args
        parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
        local: Scope = {}
        for parameter in filter(None, parameters):
            self._visit(parameter.annotation)
            kind = parameter.annotation and resolve(parameter.annotation, self._scope)
            local[parameter.arg] = kind._replace(instance=True) if kind and not kind.instance else None
        self._visit(*given.defaults, *given.kw_defaults, *getattr(node, "decorator_list", ()))
        self._visit(getattr(node, "returns", None))
        # A try around a definition does not cover its calls.
        self._waiting.append((node, local, Guard(conditions=self._guard.conditions), self._cell))

    def _bind(self, target: ast.expr, meaning: Meaning) -> None:
        self._visit(target)
        if isinstance(target, ast.Name):
            self._scope[target.id] = meaning

    def _visit(self, *nodes: ast.AST | None) -> None:
        # A loop, since generated kernels have sums of thousands of terms.
        stack = list(reversed(nodes))
        while stack:
            node = stack.pop()
            if node is not None and not isinstance(node, ast.Constant):
                stack += reversed(self._parts_to_visit(node))

    def _parts_to_visit(self, node: ast.AST) -> list[ast.AST | None]:
        match node:
            case ast.Name(variable, ast.Store() | ast.Del()):
                self._scope[variable] = None
            case ast.Attribute(owner, _, ast.Store() | ast.Del()):
                self._patched += found.names if (found := resolve(node, self._scope)) else ()
                return [owner]
            case ast.Name():
                self._note(node, None)
            case ast.Attribute(owner):
                return [] if self._note(node, None) else [owner]
            case ast.Call(function, arguments, keywords):
                found = resolve(node, self._scope)
                if found and not found.instance:  # getattr or import_module, with a literal name
                    self._add("text", found, node, None)
                    return []
                return [None if self._note(function, node) else function, *arguments, *keywords]
            case ast.IfExp(test, one, other):
                self._statement(ast.If(test, [ast.Expr(one)], [ast.Expr(other)]))
            case ast.BoolOp(operator, values):
                guard = self._guard
                for value in values:
                    self._visit(value)
                    self._guard = self._guard.given(as_test(value, self._scope)[isinstance(operator, ast.Or)])
                self._guard = guard
            case ast.Lambda():
                self._function(node)
            case _ if isinstance(node, _Comprehension):
                outer, self._scope = self._scope, dict(self._scope)
                for loop in node.generators:
                    self._visit(loop.iter, loop.target, *loop.ifs)
                self._visit(*([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]))
                self._scope = outer
            case ast.stmt():
                self._statement(node)
            case _:
                return list(ast.iter_child_nodes(node))
        return []

    def _note(self, node: ast.expr, call: ast.Call | None) -> bool:
        """Adds the use that the node is, if any. Returns whether there is nothing more to find inside it."""
        if (
            isinstance(node, ast.Name | ast.Attribute)
            and (found := resolve(node, self._scope))
            and not found.instance
        ):
            self._add("attribute", found, node, call)
            return True
        if isinstance(node, ast.Attribute) and call and (found := resolve(node.value, self._scope)):
            self._add(
                "method", found._replace(names=tuple(f"{n}.{node.attr}" for n in found.names)), node, call
            )
        unbound = isinstance(node, ast.Name) and node.id not in self._scope and not hasattr(builtins, node.id)
        if unbound and self._stars and all(map(is_tvm, self._stars)):
            self._add(
                "starred", Bound(tuple(f"{star}.{last_word(node)}" for star in self._stars)), node, call
            )
        return isinstance(node, ast.Name)

    def _add(self, form: Form, found: Bound, node: ast.expr, call: ast.Call | None) -> None:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        bound = (resolve(root, self._scope) or found)._replace(optional=found.optional + self._patched)
        given = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
        values = (self._scope.get(one.id) if isinstance(one, ast.Name) else one for one in given)
        strings = tuple(one for one in values if isinstance(one, ast.Constant) and isinstance(one.value, str))
        self._uses.append(Use(form, found.names, node, bound, self._guard, self._cell, call, strings))
