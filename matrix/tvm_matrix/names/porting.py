"""This module is the porter behind `scan --fix` and `try`. It rewrites what is sure, and nothing else.

A word is replaced where it stands, so comments and layout stay. A name that moved is written through the
variable that the program already uses, or else through a new import beside the old one.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from tvm_matrix.names.documents import Document, document_of
from tvm_matrix.names.edits import Edit, end_of, inserted, last_word_replaced, replaced, start_of
from tvm_matrix.names.fields import defined_in
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.fixable import is_fixable, new_name
from tvm_matrix.names.fixtures import FIXTURES, fixture_edits
from tvm_matrix.names.imports import Imported, import_edits, imported_by
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.replacements import surely_now
from tvm_matrix.names.scan import missing
from tvm_matrix.names.scopes import Import, Use, Uses
from tvm_matrix.names.table import names_in
from tvm_matrix.names.uses import find_uses


def port(source: str, build: Inventory, guarded_too: bool = False) -> str:
    """Returns one file's source, rewritten. That it resolves does not show that it means the same.

    Raises SyntaxError, for the source or for its port.
    """
    document = document_of(source)
    uses = find_uses(document.cells)
    found = missing(uses, build, defined_in([source]))
    return ported_text(document, uses, [one for one in found if is_fixable(one, guarded_too)], build)


def ported_text(
    document: Document, uses: Uses, fixes: Sequence[Missing], build: Inventory, exported: Collection[str] = ()
) -> str:
    """`exported` has the variables that other files take from this one. Raises SyntaxError."""
    return (
        document.rewritten(_Porter(document, uses, build, exported).edits_for(fixes))
        if fixes
        else document.text
    )


class _Porter:
    def __init__(self, document: Document, uses: Uses, build: Inventory, exported: Collection[str]) -> None:
        self._document, self._uses, self._build = document, uses, build
        self._edits: dict[int | None, list[Edit]] = defaultdict(list)
        # How often each variable is named, the words that are taken, and what imports bind each variable.
        self._mentions: Counter[str] = Counter()
        self._taken, self._pinned = set[str](), set(exported)
        self._bound: dict[str, set[Imported]] = defaultdict(set)
        # The place from which on each import at the top level holds.
        self._present: dict[Imported, tuple[int, int]] = {}
        self._cell_of: dict[Import, int | None] = {}
        self._becomes: dict[ast.alias, Imported | None] = {}
        self._added: dict[Import, list[Imported]] = defaultdict(list)
        for number, cell in document.cells.items():
            self._survey(number, cell.tree)

    def _survey(self, cell: int | None, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                self._mentions[node.id] += 1
                if not isinstance(node.ctx, ast.Load):
                    self._taken.add(node.id)
            elif isinstance(node, ast.Constant):
                # A variable that a string names, as `__all__` does, must keep its name.
                self._pinned.update([node.value] if isinstance(node.value, str) else ())
            elif isinstance(node, ast.arg):
                self._taken.add(node.arg)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                self._taken.add(node.name)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._cell_of[node] = cell
                for one in (imported_by(node, alias) for alias in node.names):
                    self._bound[one.variable].add(one)
                    if node in tree.body:
                        self._present.setdefault(one, (cell or 0, node.lineno))

    def edits_for(self, fixes: Sequence[Missing]) -> dict[int | None, list[Edit]]:
        # Of two findings about one name, the later says more: that its result changed, for one.
        renames: dict[ast.AST, tuple[Use, str]] = {}
        for one in fixes:
            if one.edits:
                self._edits[one.cell] += one.edits
            elif one.use and isinstance(one.node, ast.Constant):
                self._put_target(one, one.use)
            elif one.use and one.replacement and one.replacement.name == FIXTURES:
                self._edits[one.cell] += fixture_edits(one.use, self._document.cells[one.cell].lines)
                self._need(Imported("", "pytest"), one.use)
            elif one.use and (one.kind != "name" or one.node not in renames):
                renames[one.node] = one.use, new_name(one)
        imports = {node: pair for node, pair in renames.items() if isinstance(node, ast.alias)}
        through: dict[ast.alias | None, list[Use]] = defaultdict(list)
        for use in self._uses.names:
            if use.form == "attribute":
                through[use.root.alias].append(use)
        for alias, (use, new) in imports.items():
            self._becomes[alias] = self._moved_import(use, new, through)
        needed = set()
        for use in self._uses.names:
            name = renames[use.node][1] if use.node in renames else None
            if name and use.form == "method" and isinstance(use.node, ast.Attribute):
                self._edits[use.cell].append(last_word_replaced(use.node, name.rpartition(".")[2]))
            elif use.form == "attribute" and self._rewrite(use, name):
                needed.add(use.root.alias)
        for alias in imports:
            if through[alias] and alias not in needed and self._is_only_for(alias, through):
                self._becomes[alias] = None
        self._write_imports()
        return self._edits

    def _moved_import(
        self, use: Use, new: str, through: dict[ast.alias | None, list[Use]]
    ) -> Imported | None:
        alias, statement = use.node, use.root.statement
        assert isinstance(alias, ast.alias) and statement
        old = imported_by(statement, alias)
        if not new.startswith("tvm"):  # Each of its uses is written in another way.
            return None if self._is_only_for(alias, through) else old
        if alias.name == "*":
            return Imported(self._build.lookup(new).home, "*")
        if not old.module and not old.asname:
            if not new.startswith("tvm."):
                self._added[statement].append(Imported("", "tvm"))
            return Imported("", self._module_of(new))
        moved = Imported("", new) if not old.module and new in self._build.entries else self._import_of(new)
        if not old.asname and through[alias] and self._is_only_for(alias, through) and self._claim(moved):
            return moved
        return moved._replace(asname=None if moved.name == old.variable else old.variable)

    def _is_only_for(self, alias: ast.alias, through: dict[ast.alias | None, list[Use]]) -> bool:
        """Whether every mention of the variable is a known use, so that it may be renamed or dropped."""
        if self._document.problems:  # A cell that was not read may mention it.
            return False
        variable = alias.asname or alias.name
        heads = (
            use.head for uses in through.values() for use in uses if not use.quoting and len(use.names) == 1
        )
        known = sum(isinstance(head, ast.Name) and head.id == variable for head in heads)
        return variable not in self._pinned and known == self._mentions[variable] and "." not in variable

    def _rewrite(self, use: Use, new: str | None) -> bool:
        """Writes a use under its new name, or its variable's. Returns whether it needs that variable."""
        assert use.head and isinstance(use.node, ast.expr)
        alias, old = use.root.alias, use.root.names[0]
        becomes = self._becomes.get(alias) if alias and old != "tvm" else None
        variable = becomes.variable if becomes else ast.unparse(use.head)
        stands_for = surely_now(old, self._build)
        if new and stands_for and f"{new}.".startswith(f"{stands_for}."):
            self._put(use, variable, new.removeprefix(stands_for).split(".")[1:])
            module = self._module_of(new)
            if self._is_loaded_on_request(module) and len(module) > len(stands_for):
                self._need(Imported("", module), use)
        elif new and not new.startswith("tvm"):
            for package in re.findall(r"^(\w+)\.", new):
                self._need(Imported("", package), use)
            for name in names_in(new):
                self._need(Imported("", ".".join(name.split(".")[:2])), use)
            before, has_arguments, after = new.partition("(…)")
            if has_arguments and use.call:
                self._edits[use.cell] += [replaced(use.node, before), inserted(end_of(use.call), after)]
            else:
                self._edits[use.cell].append(replaced(use.call if "(" in new and use.call else use.node, new))
            return False
        elif new:
            first, *rest = self._spelling(new, use).split(".")
            self._put(use, first, rest)
            return False
        elif becomes and use.quoting != "escaped":
            self._edits[use.cell].append(replaced(use.head, variable))
        return True

    def _spelling(self, new: str, use: Use) -> str:
        """Imports as much of a name as the program did: `tir.Schedule` becomes `s_tir.Schedule`."""
        parts, written = new.split("."), use.names[0].count(".") - use.root.names[0].count(".")
        end = min(len(parts) - written, self._module_of(new).count(".") + 2)
        if (
            end > 1
            and use.root.names[0] != "tvm"
            and self._claim(one := self._import_of(".".join(parts[:end])))
        ):
            self._need(one, use)
            return ".".join(parts[end - 1 :])
        module = self._module_of(new)
        self._need(Imported("", module if self._is_loaded_on_request(module) else parts[0]), use)
        return new

    def _put(self, use: Use, variable: str, words: list[str]) -> None:
        """Replaces word by word where it can, so that a name which spans lines keeps its breaks."""
        node, edits = use.node, []
        while words and node is not use.head and isinstance(node, ast.Attribute):
            edits.append(last_word_replaced(node, words.pop()))
            node = node.value
        self._edits[use.cell] += [*edits, replaced(node, ".".join([variable, *words]))]

    def _put_target(self, one: Missing, use: Use) -> None:
        assert one.replacement and use.call
        text = one.replacement.name
        # relax.build, for one, takes no dictionary, and a variable may be given to anything.
        is_direct = one.node in (*use.call.args, *(keyword.value for keyword in use.call.keywords))
        if not (is_direct and use.names[0].endswith(".Target")):
            text = f"tvm.target.Target({text})"
            self._need(Imported("", "tvm"), use)
        line = self._document.cells[one.cell].lines[one.node.lineno - 1]
        in_double_quotes = line.encode()[one.node.col_offset : one.node.col_offset + 1] == b'"'
        self._edits[one.cell].append(replaced(one.node, text if in_double_quotes else text.replace('"', "'")))

    def _claim(self, wanted: Imported) -> bool:
        """Reserves a variable for an import, unless the program uses that word for something else."""
        others = self._bound[wanted.variable] - {wanted}
        is_unknown = self._mentions[wanted.variable] and not self._bound[wanted.variable]
        if others or is_unknown or wanted.variable in self._taken:
            return False
        self._bound[wanted.variable].add(wanted)
        return True

    def _need(self, wanted: Imported, use: Use) -> None:
        statement = use.root.statement
        is_bound = wanted == Imported("", "tvm") and getattr(use.head, "id", "") == "tvm"
        if statement in self._cell_of and statement and not is_bound:
            place = (use.cell or 0, start_of(use.node)[0])
            held = (at for one, at in self._present.items() if _implies(one, wanted))
            if not any(at <= place for at in held):
                self._added[statement].append(wanted)

    def _write_imports(self) -> None:
        for statement, cell in sorted(self._cell_of.items(), key=lambda one: (one[1] or 0, one[0].lineno)):
            old = [imported_by(statement, alias) for alias in statement.names]
            new = [self._becomes.get(alias, one) for alias, one in zip(statement.names, old, strict=True)]
            place, document = (cell or 0, statement.lineno), self._document.cells[cell]
            earlier = {one for one, at in self._present.items() if at < place}
            new = [None if one != was and one in earlier else one for one, was in zip(new, old, strict=True)]
            moved = {one for one in self._becomes.values() if one and not one.module}
            added = [one for one in self._added[statement] if one not in earlier and one not in moved]
            if new != old or added:
                self._edits[cell] += import_edits(statement, new, added, document.lines)
            for one in filter(None, [*new, *added]) if statement in document.tree.body else ():
                self._present[one] = min(place, self._present.get(one, place))

    def _import_of(self, name: str) -> Imported:
        package, _, word = name.rpartition(".")
        # A package may be another's alias, which `from` cannot go through.
        is_real = not package or package in self._build.entries
        return Imported(package if is_real else self._build.lookup(package).home, word)

    def _module_of(self, name: str) -> str:
        """Returns the longest beginning of a name that `import` takes."""
        while "." in name and name not in self._build.entries:
            name = name.rpartition(".")[0]
        return name

    def _is_loaded_on_request(self, module: str) -> bool:
        """Whether its package leaves the module for users to import, as `tvm.support` does with `nvcc`."""
        return module.count(".") > 1 and module.split(".")[1] in ("contrib", "support", "testing")


def _implies(present: Imported, wanted: Imported) -> bool:
    is_plain = not (present.module or present.asname or wanted.module)
    return present == wanted or (is_plain and present.name.startswith(f"{wanted.name}."))
