"""This module rewrites a program for a build, as far as sure renames go. Every line keeps its number."""

import ast
from itertools import accumulate

from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.notebooks import parse
from tvm_matrix.names.scan import Missing, scan_source, surely_now
from tvm_matrix.names.scopes import Import


def port(source: str, build: Inventory, guarded_too: bool = False) -> str:
    """Returns the rewritten source. That its names resolve does not show that it means the same.

    Raises SyntaxError.
    """
    source = source.removeprefix("\ufeff")
    editor = _Editor(source, build)
    for one in scan_source(source, build):
        wanted = (guarded_too or not one.guarded) and one.use.form not in ("starred", "text")
        if wanted and (found := one.replacement) and found.sure:
            editor.replace(one, found.name)
    ported = editor.finish()
    try:
        parse(ported)
    except SyntaxError:  # An f-string cannot hold some quotes, for one.
        return source
    return ported


class _Editor:
    def __init__(self, source: str, build: Inventory) -> None:
        self._data, self._build = source.encode(), build
        self._starts = [0, *accumulate(map(len, self._data.splitlines(keepends=True)))]
        self._edits: dict[tuple[int, int], str] = {}
        # For each import statement: the new name of each that it imports, and the imports to add before it.
        self._imports: dict[Import, tuple[dict[ast.AST, str], list[str]]] = {}

    def replace(self, one: Missing, new: str) -> None:
        node, root = one.node, one.use.root
        start, end = self._span(node)
        if isinstance(node, ast.keyword):
            self._edits[start, start + len((node.arg or "").encode())] = new.rpartition("(")[2][:-2]
        elif isinstance(node, ast.Constant) and one.use.names[0].endswith(".Target"):
            self._put(node, new)
        elif isinstance(node, ast.Constant) and root.statement:
            # relax.build, for one, takes no dictionary.
            self._put(node, f"tvm.target.Target({new})")
            self._imports.setdefault(root.statement, ({}, []))[1].append("import tvm")
        elif isinstance(node, ast.Attribute) and one.use.form == "method":
            self._edits[end - len(node.attr.encode()), end] = new.rpartition(".")[2]
        elif isinstance(node, ast.alias) and root.statement:
            self._imports.setdefault(root.statement, ({}, []))[0][node] = new
        elif root.statement:
            new += one.use.names[0].removeprefix(one.name) if one.kind == "name" else ""
            # The variable may itself have been bound by a statement that is rewritten.
            now = surely_now(root.names[0], self._build)
            variable = ast.unparse(node).partition(".")[0]
            through = bool(now) and f"{new}.".startswith(f"{now}.")
            self._put(node, variable + new.removeprefix(now or "") if through else new)
            if one.name.endswith(".tir.prim_func"):
                self._keep_schedulable(node, one.use.call, new)
            module = self._module_of(new)
            if not through or len(module) > len(now or ""):
                self._imports.setdefault(root.statement, ({}, []))[1].append(f"import {module}")

    def _keep_schedulable(self, node: ast.AST, call: ast.Call | None, new: str) -> None:
        """Adds `s_tir=True`, which T.prim_func needs from 0.25 to mean what it did up to 0.23."""
        entry, end = self._build.entry(new), self._span(node)[1]
        if entry and entry.takes("s_tir") and not (call and call.args):
            place = self._data.index(b"(", end) + 1 if call else end
            self._edits[place, place] = "s_tir=True, " if call else "(s_tir=True)"

    def finish(self) -> str:
        for statement, (renames, added) in self._imports.items():
            start, end = self._span(statement)
            text = self._data[start:end].decode()
            if renames:
                lines = [self._import(statement, alias, renames.get(alias)) for alias in statement.names]
                breaks = "\n" * ((statement.end_lineno or 0) - statement.lineno)
                text = "; ".join(lines) + (f"; ({breaks})" if breaks else "")
            self._edits[start, end] = "; ".join([*dict.fromkeys(added), text])
        data = self._data
        for (start, end), text in sorted(self._edits.items(), reverse=True):
            data = data[:start] + text.encode() + data[end:]
        return data.decode()

    def _import(self, statement: Import, alias: ast.alias, new: str | None) -> str:
        if isinstance(statement, ast.ImportFrom):
            if new is None:
                return ast.unparse(ast.ImportFrom(statement.module, [alias], 0))
            if alias.name == "*":
                return f"from {self._build.lookup(new).home} import *"
        elif new is None or not alias.asname:
            return f"import {self._module_of(new)}" if new else f"import {ast.unparse(alias)}"
        variable = alias.asname or alias.name
        package, _, last = new.rpartition(".")
        if self._module_of(package) != package:
            return f"import {self._module_of(package)}; {variable} = {new}"
        imported = last if last == variable else f"{last} as {variable}"
        return f"from {package} import {imported}" if package else f"import {imported}"

    def _module_of(self, name: str) -> str:
        """Returns the longest beginning of a name that `import` takes."""
        while "." in name and name not in self._build.entries:
            name = name.rpartition(".")[0]
        return name

    def _put(self, node: ast.AST, text: str) -> None:
        start, end = self._span(node)
        breaks = "\n" * (len(self._data[start:end].splitlines()) - 1)
        self._edits[start, end] = f"({text}{breaks})" if breaks else text

    def _span(self, node: ast.AST) -> tuple[int, int]:
        assert isinstance(node, ast.stmt | ast.expr | ast.alias | ast.keyword)
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
