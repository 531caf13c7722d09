"""This module rewrites one import statement with LibCST, keeping its layout and its comments."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst
from libcst.helpers import get_full_name_for_node

from tvm_matrix.names.edits import Edit, end_of, inserted, start_of, text_between
from tvm_matrix.names.scopes import Import

_COMMENT = re.compile(r"#[^\r\n]*")


class Imported(NamedTuple):
    """One name of an import statement. `module` is empty for `import name`."""

    module: str
    name: str
    asname: str | None = None

    @property
    def variable(self) -> str:
        return self.asname or self.name.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.name} as {self.asname}" if self.asname else self.name


def imported_by(statement: Import, alias: ast.alias) -> Imported:
    module = "" if isinstance(statement, ast.Import) else "." * statement.level + (statement.module or "")
    return Imported(module, alias.name, alias.asname)


def import_edits(
    statement: Import, becomes: Sequence[Imported | None], added: Sequence[Imported], lines: list[str]
) -> list[Edit]:
    """`becomes` has what each of the statement's names turns into, or None for one that goes."""
    start, end = start_of(statement), end_of(statement)
    old = text_between(lines, start, end)
    own = imported_by(statement, statement.names[0]).module
    wanted = list(dict.fromkeys([*filter(None, becomes), *added]))
    modules = [one.module for one in wanted]
    # The statement stays with the names of its own module, or else follows its first name.
    module = own if own in modules or not modules else modules[0]
    staying = [one for one in wanted if one.module == module and (module or one in becomes)]
    if bool(module) != bool(own) or any(one.name == "*" for one in wanted):
        staying = staying[:1]
        new = "".join(_statements(staying))
    else:
        new = _with_names(old, module, becomes, staying) if staying else ""
    others = _statements([one for one in wanted if one not in staying])
    new = new or (others.pop(0) if others else "")

    before = lines[start[0] - 1].encode()[: start[1]].decode()
    after = lines[end[0] - 1].encode()[end[1] :].decode()
    if before.strip() or after.strip()[:1] not in ("", "#"):
        return [Edit(start, end, "; ".join([new or "pass", *others]))]
    newline = next((line[len(line.rstrip("\r\n")) :] for line in lines[:1]), "") or "\n"
    # What TVM comes from, such as a package that bundles it, must be imported first.
    leading = [one for one in others if _order(one) < _order(new) and _is_tvms(new)]
    leading = [one for one in _COMMENT.findall(old) if one not in new] + leading
    trailing = "".join(f"{newline}{before}{one}" for one in others if one not in leading)
    if not (new or leading or before or after.strip()):
        return [Edit(start, (end[0], end[1] + len(after)), "")]
    line_end = end[0], end[1] + len(after.rstrip("\r\n").encode())
    return [
        Edit(start, end, (newline + before).join([*leading, new or "pass"])),
        inserted(line_end, trailing),
    ]


def _is_tvms(statement: str) -> bool:
    return bool(re.match(r"\w+\s+tvm\b", statement))


def _order(statement: str) -> tuple[bool, str]:
    return statement.startswith("from"), statement


def _statements(names: Sequence[Imported]) -> list[str]:
    plain = [f"import {one}" for one in names if not one.module]
    modules = dict.fromkeys(one.module for one in names if one.module)
    grouped = {module: sorted(str(one) for one in names if one.module == module) for module in modules}
    return sorted(
        [*plain, *(f"from {m} import {', '.join(words)}" for m, words in grouped.items())], key=_order
    )


def _with_names(old: str, module: str, becomes: Sequence[Imported | None], staying: list[Imported]) -> str:
    tree = cst.parse_module(old)
    line = cst.ensure_type(tree.body[0], cst.SimpleStatementLine)
    node = line.body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom | cst.LazyImport | cst.LazyImportFrom)
    assert not isinstance(node.names, cst.ImportStar)
    aliases = list(node.names)
    commas = dict(zip(becomes, (alias.comma for alias in aliases), strict=True))
    commented = {
        one
        for one, comma in commas.items()
        if isinstance(comma, cst.Comma) and "#" in tree.code_for_node(comma)
    }
    written = [get_full_name_for_node(alias.name) or "" for alias in aliases]
    if module and written == sorted(written) and "#" not in old:
        staying = sorted(staying, key=str)
    plain = (alias.comma for one, alias in zip(becomes, aliases[:-1], strict=False) if one not in commented)
    between = next(plain, cst.MaybeSentinel.DEFAULT)
    names = [
        cst.ImportAlias(
            _dotted(one.name),
            cst.AsName(cst.Name(one.asname)) if one.asname else None,
            commas[one] if one in commented else aliases[-1].comma if one is staying[-1] else between,
        )
        for one in staying
    ]
    moves = hasattr(node, "module") and not module.startswith(".")
    changed = node.with_changes(names=names, **({"module": _dotted(module)} if moves else {}))
    return tree.code_for_node(changed)


def _dotted(name: str) -> cst.Name | cst.Attribute:
    owner, _, word = name.rpartition(".")
    return cst.Attribute(_dotted(owner), cst.Name(word)) if owner else cst.Name(word)
