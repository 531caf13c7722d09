"""This module finds where a program uses TVM's names, through its imports and aliases, without running it."""

import ast
import builtins
from collections import deque
from collections.abc import Callable, Mapping
from typing import TypeAlias

from tvm_matrix.names import quoted
from tvm_matrix.names.documents import Cell
from tvm_matrix.names.guards import Condition, Guard, caught_by, gives_up, last_word, leaves
from tvm_matrix.names.meanings import as_test, handed_on, is_tvm, meaning_of, narrowed, resolve, source_of
from tvm_matrix.names.scopes import (
    Bound,
    FieldUse,
    Form,
    Handed,
    Import,
    Meaning,
    Obtained,
    ProjectModule,
    Quoting,
    Role,
    Scope,
    TextUse,
    Use,
    Uses,
    merged,
)

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
# Finds one of the project's own modules by its name and the number of dots before it.
FindModule: TypeAlias = Callable[[str, int], ProjectModule | None]
# What a variable that holds a module of some other package was obtained from.
_FOREIGN = Obtained("import")
_LONGEST_NAME = 200


def find_uses(cells: Mapping[int | None, Cell], find_module: FindModule | None = None) -> Uses:
    """A notebook's cells share their variables. A Python file is the one cell None."""
    finder = _Finder(cells, find_module)
    finder.read_top_level()
    finder.read_functions()
    return finder.found


def top_level_scope(cells: Mapping[int | None, Cell], find_module: FindModule) -> Scope:
    return _Finder(cells, find_module).read_top_level()


class _Finder:
    def __init__(self, cells: Mapping[int | None, Cell], find_module: FindModule | None) -> None:
        self._cells, self._find_module = cells, find_module or (lambda name, level: None)
        self.found = Uses([], [], [], [], set(), [cell.tree for cell in cells.values()])
        self._uses = self.found.names
        self._scope: Scope = {}
        self._guard = Guard()
        self._cell: int | None = None
        self._quoting: Quoting | None = None
        # A function's body sees what is bound after it, so it waits for the end of the scope around it.
        self._waiting: list[tuple[_Function, Scope, Guard, int | None]] = []
        self._stars: list[str] = []
        # Names that the program itself puts into TVM, in place of missing ones.
        self._patched: tuple[str, ...] = ()
        self._probed = frozenset[str]()
        # A parent notes here what its children cannot see from where they stand.
        self._roles: dict[ast.AST, Role] = {}
        self._parents: dict[ast.AST, ast.stmt | ast.Call] = {}

    def read_top_level(self) -> Scope:
        for number, cell in self._cells.items():
            self._cell = number
            self._block(cell.tree.body)
        return self._scope

    def read_functions(self) -> None:
        functions = deque((*one, self._scope) for one in self._waiting)
        while functions:
            function, parameters, self._guard, self._cell, outer = functions.popleft()
            self._scope, self._waiting = outer | parameters, []
            self._probed = frozenset()
            self._block(function.body if isinstance(function.body, list) else [ast.Expr(function.body)])
            functions += ((*one, self._scope) for one in self._waiting)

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
            case ast.Expr(ast.Constant()):  # A docstring's examples never run.
                pass
            case ast.Expr(value):
                self._roles[value] = "discarded"
                self._visit(value)
            case ast.Assert(test, message):
                self._visit(test, message)
                self._scope |= narrowed(test, self._scope)
            case ast.Assign(targets, value):
                self._parents[value] = node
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
                self._class_head(node)
                outer = self._scope
                self._branch(node.body, outer, self._guard)
                self._scope = outer | {node.name: None}
            case ast.For(target, values, body, orelse) | ast.AsyncFor(target, values, body, orelse):
                self._loop(target, values)
                self._block(body + orelse)
            case ast.AnnAssign(target, annotation, value):
                self._annotation(annotation)
                self._visit(value)
                self._bind(target, meaning_of(value, self._scope, self._guard) if value else None)
            case _:
                self._visit(*ast.iter_child_nodes(node))

    def _import(self, node: Import) -> None:
        package = "" if isinstance(node, ast.Import) else "." * node.level + f"{node.module}."
        for alias in node.names:
            name = (package + alias.name).removesuffix(".*")
            variable = alias.asname or alias.name.partition(".")[0]
            self.found.packages.add(name.partition(".")[0])
            if alias.name == "*":
                self._stars.append(name)
            if not is_tvm(name):
                self._scope |= self._imported_from_elsewhere(node, alias, variable)
                continue
            allowed = "import" in self._guard.catches or bool(self._guard.conditions)
            stands_for = name if package or alias.asname else "tvm"
            bound = Bound((stands_for,), node, optional=(name,) if allowed else (), alias=alias)
            if isinstance(before := self._scope.get(variable), Bound) and before.names == bound.names:
                bound = before._replace(optional=before.optional + bound.optional)
            self._scope[variable] = bound
            root = Bound((name,), node, alias=alias)
            use = Use("import", (name,), alias, root, self._guard, self._cell, quoting=self._quoting)
            self._uses.append(use)

    def _imported_from_elsewhere(self, node: Import, alias: ast.alias, variable: str) -> Scope:
        if isinstance(node, ast.Import):
            module = self._find_module(alias.name if alias.asname else variable, 0)
            return {variable: Handed(module, node) if module else _FOREIGN}
        module = self._find_module(node.module or "", node.level)
        if module is None:
            # Packages that bundle TVM hand it on under its own name, as in `from bitblas import tvm`.
            return {variable: Bound(("tvm",), node) if alias.name == "tvm" and not node.level else _FOREIGN}
        if alias.name == "*":
            return {word: handed_on(module.member(word), node) for word in module.words()}
        return {variable: handed_on(module.member(alias.name), node)}

    def _class_head(self, node: ast.ClassDef) -> None:
        self._roles |= dict.fromkeys(node.bases, "type")
        self._decorators(node)
        self._visit(*node.bases, *node.keywords, *getattr(node, "type_params", ()))
        methods = [one for one in node.body if isinstance(one, ast.FunctionDef)]
        for base in filter(None, (resolve(one, self._scope) for one in node.bases)):
            for method in methods:
                names = tuple(f"{name}.{method.name}" for name in base.names)
                place = ast.copy_location(ast.Name(method.name), method)
                self._uses.append(Use("override", names, place, base, self._guard, self._cell))

    def _decorators(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            self._roles[decorator], self._parents[decorator] = "decorator", node
        self._visit(*node.decorator_list)

    def _loop(self, target: ast.expr, values: ast.expr) -> None:
        self._visit(values)
        match target, values:
            case ast.Tuple([count, item]), ast.Call(ast.Name("enumerate"), [inner, *_]):
                self._visit(count)
                self._bind(item, Obtained(source_of(inner, self._scope)))
            case ast.Tuple([key, *others]), ast.Call(ast.Attribute(inner, word)) if word.endswith("items"):
                self._visit(*others)
                self._bind(key, Obtained(source_of(inner, self._scope) if word == "items" else word))
            case _:
                self._bind(target, Obtained(source_of(values, self._scope)))

    def _annotation(self, node: ast.expr | None) -> ast.expr | None:
        """Visits an annotation and returns it, parsed if it was a string."""
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            self._roles |= dict.fromkeys(ast.walk(node) if node else (), "annotation")
            self._visit(node)
            return node
        tree, quoting = quoted.parse_string(node, self._cells[self._cell].lines)
        match tree and tree.body:
            case [ast.Expr(value)] if not self._quoting:
                # An annotation in a string is not evaluated, so it cannot fail.
                before = self._guard
                self._roles |= dict.fromkeys(ast.walk(value), "annotation")
                self._guard, self._quoting = before.catching(frozenset({"attribute", "unevaluated"})), quoting
                self._visit(value)
                self._guard, self._quoting = before, None
                return value
        return None

    def _string(self, node: ast.Constant | ast.JoinedStr, text: str) -> None:
        call = parent if isinstance(parent := self._parents.get(node), ast.Call) else None
        use = TextUse(node, call, self._guard, self._cell, self._quoting)
        if len(text) <= _LONGEST_NAME and (call or "." in text or " -" in text):
            self.found.texts.append(use)
        if self._quoting or not quoted.is_tvmscript(text):
            return
        tree, quoting = quoted.parse_string(node, self._cells[self._cell].lines)
        if tree is None:
            self.found.unread.append(use)
            return
        inner = _Finder(self._cells, None)
        inner.found, inner._uses, inner._quoting = self.found, self._uses, quoting
        inner._scope, inner._guard, inner._cell = quoted.parser_scope(text), self._guard, self._cell
        inner._block(tree.body)
        inner.read_functions()

    def _if(self, node: ast.If) -> None:
        self._visit(node.test)
        test, scope = as_test(node.test, self._scope), self._scope
        arms = [(node.body, test.true, scope | narrowed(node.test, scope)), (node.orelse, test.false, scope)]
        after = [
            (self._branch(body, start, self._guard.given(known)), body, known) for body, known, start in arms
        ]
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
            annotation = self._annotation(parameter.annotation)
            kind = annotation and resolve(annotation, self._scope)
            local[parameter.arg] = kind._replace(instance=True) if kind and not kind.instance else None
        self._visit(*given.defaults, *given.kw_defaults, *getattr(node, "type_params", ()))
        if not isinstance(node, ast.Lambda):
            self._decorators(node)
            self._annotation(node.returns)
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
            if isinstance(node, ast.Constant):
                if isinstance(node.value, str):
                    self._string(node, node.value)
            elif node is not None:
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
            case ast.JoinedStr(values):
                self._string(node, "".join(str(one.value) for one in values if isinstance(one, ast.Constant)))
                return [one for one in values if not isinstance(one, ast.Constant)]
            case ast.MatchClass(kind):
                self._roles[kind] = "type"
                return list(ast.iter_child_nodes(node))
            case ast.Call(wrapper, [function, *arguments], keywords) if last_word(wrapper) == "partial":
                given = ast.copy_location(ast.Call(function, [ast.Starred(function)], keywords), node)
                return [None if self._note(function, given) else function, *arguments, *keywords]
            case ast.Call(function, arguments, keywords):
                found = resolve(node, self._scope)
                if found and not found.instance:  # getattr or import_module, with a literal name
                    self._add("text", found, node, None)
                    return []
                self._mark_arguments(node)
                if isinstance(function, ast.Attribute):
                    return [None if self._note(function, node) else function.value, *arguments, *keywords]
                return [None if self._note(function, node) else function, *arguments, *keywords]
            case ast.IfExp(test, one, other):
                self._statement(ast.If(test, [ast.Expr(one)], [ast.Expr(other)]))
            case ast.BoolOp(operator, values):
                guard, scope = self._guard, self._scope
                for value in values:
                    self._visit(value)
                    if isinstance(operator, ast.And) and (kinds := narrowed(value, self._scope)):
                        self._scope = self._scope | kinds
                    self._guard = self._guard.given(as_test(value, self._scope)[isinstance(operator, ast.Or)])
                self._guard, self._scope = guard, scope
            case ast.Lambda():
                self._function(node)
            case _ if isinstance(node, _Comprehension):
                outer, self._scope = self._scope, dict(self._scope)
                for loop in node.generators:
                    self._loop(loop.target, loop.iter)
                    self._visit(*loop.ifs)
                self._visit(*([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]))
                self._scope = outer
            case ast.stmt():
                self._statement(node)
            case _:
                return list(ast.iter_child_nodes(node))
        return []

    def _mark_arguments(self, call: ast.Call) -> None:
        match call:
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]):
                self._roles |= dict.fromkeys(ast.walk(kinds), "type")
            case ast.Call(ast.Name("hasattr" | "getattr"), [_, ast.Constant(str(word)), *_]):
                self._probed |= {word}
        for given in (*call.args, *(keyword.value for keyword in call.keywords)):
            if isinstance(given, ast.Constant):
                self._parents[given] = call

    def _note(self, node: ast.expr, call: ast.Call | None) -> bool:
        """Adds the use that the node is, if any. Returns whether there is nothing more to find inside it."""
        if (
            isinstance(node, ast.Name | ast.Attribute)
            and (found := resolve(node, self._scope))
            and not found.instance
        ):
            self._add("attribute", found, node, call)
            return True
        if isinstance(node, ast.Attribute):
            self._member(node, call)
        unbound = isinstance(node, ast.Name) and node.id not in self._scope and not hasattr(builtins, node.id)
        if unbound and self._stars and all(map(is_tvm, self._stars)):
            self._add(
                "starred", Bound(tuple(f"{star}.{last_word(node)}" for star in self._stars)), node, call
            )
        return isinstance(node, ast.Name)

    def _member(self, node: ast.Attribute, call: ast.Call | None) -> None:
        owner = resolve(node.value, self._scope)
        if owner and call:
            names = tuple(f"{name}.{node.attr}" for name in owner.names)
            self._add("method", owner._replace(names=names), node, call)
        root = node.value
        while isinstance(root, ast.Attribute | ast.Call):
            root = root.value if isinstance(root, ast.Attribute) else root.func
        if not (isinstance(root, ast.Name) and self._scope.get(root.id) is _FOREIGN):
            maker, source = owner.names[0] if owner else None, source_of(node.value, self._scope)
            use = FieldUse(node, maker, source, self._probed, self._guard, self._cell, self._quoting)
            self.found.fields.append(use)

    def _add(self, form: Form, found: Bound, node: ast.expr, call: ast.Call | None) -> None:
        head, root = node, found
        while isinstance(head, ast.Attribute) and (inner := resolve(head.value, self._scope)):
            head, root = head.value, inner
        root = root._replace(optional=found.optional + self._patched)
        given = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
        values = (self._scope.get(one.id) if isinstance(one, ast.Name) else one for one in given)
        strings = tuple(one for one in values if isinstance(one, ast.Constant) and isinstance(one.value, str))
        role, parent = self._roles.get(call or node), self._parents.get(call or node)
        statement = parent if isinstance(parent, ast.stmt) else None
        place = (self._guard, self._cell, call, strings, head, role, statement, self._quoting)
        self._uses.append(Use(form, found.names, node, root, *place))
