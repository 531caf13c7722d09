"""This module finds those of a program's uses of TVM that a build lacks."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.keywords import ever_took, keyword_replacement
from tvm_matrix.names.notebooks import parse
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.scopes import Use
from tvm_matrix.names.shipped import ever_existed, releases
from tvm_matrix.names.spellings import DEVICE_FROM_TARGET, refused_target, refuses_device
from tvm_matrix.names.uses import find_uses


@dataclass(frozen=True)
class Missing:
    """A build may lack a name, a keyword (`tvm.relax.call_tir(out_sinfo=)`) or a spelling.

    A spelling is a target (`"llvm -mcpu=x"`) or a call (`tvm.device("llvm")`).
    """

    kind: Literal["name", "keyword", "spelling"]
    name: str
    line: int
    # Behind a try, hasattr or the like that keeps the program going on this build.
    guarded: bool
    build: Inventory = field(repr=False)
    use: Use = field(repr=False, compare=False)
    node: ast.AST = field(repr=False, compare=False)

    @property
    def cell(self) -> int | None:
        return self.use.cell

    @property
    def replacement(self) -> Replacement | None:
        if isinstance(self.node, ast.keyword):
            function = surely_now(self.use.names[0], self.build) or ""
            found = keyword_replacement(function, self.node.arg or "", self.build)
            return found and found._replace(name=f"{function}({found.name}=)")
        if isinstance(self.node, ast.Constant):
            return Replacement(refused_target(str(self.node.value), self.build) or "", "renamed")
        if self.kind == "spelling":
            return Replacement(DEVICE_FROM_TARGET, "renamed")
        return replacement(self.name, self.build)

    @property
    def ever_existed(self) -> bool | None:
        """False where no release has it, so that the program is at fault and not an upgrade."""
        if isinstance(self.node, ast.keyword):
            return ever_took(self.use.names[0], self.node.arg or "")
        return self.kind == "spelling" or ever_existed(self.name)


def scan_source(source: str, build: Inventory) -> list[Missing]:
    """Lists all that the build lacks, guarded or not, line by line. Raises SyntaxError."""
    return missing(find_uses({None: parse(source)}), build)


def missing(uses: Iterable[Use], build: Inventory) -> list[Missing]:
    return sorted(each_missing(uses, build), key=lambda one: (one.cell or 0, one.line))


def each_missing(uses: Iterable[Use], build: Inventory) -> Iterator[Missing]:
    for use in uses:
        if all(_lacks(use.form, name, build) for name in use.names):
            name = next((name for name in use.names if ever_existed(name)), use.names[0])
            if use.form != "starred" or ever_existed(name):
                failure = "import" if use.form == "import" else "attribute"
                guarded = use.guard.covers(failure, build) or _allowed_for(use, build)
                guarded |= use.form == "text" and use.guard.covers("import", build)
                yield Missing("name", _trimmed(name, build), _line(use), guarded, build, use, use.node)
        if use.call and len(use.names) == 1 and use.form != "text":
            yield from _arguments(use, use.call, build)


def unchecked(uses: Iterable[Use], build: Inventory) -> set[str]:
    """Returns the names of which the inventory cannot say whether the build has them."""
    names = (use.names[0] for use in uses if use.form in ("import", "attribute", "text"))
    return {name for name in names if build.has(name) is None}


def _line(use: Use) -> int:
    return (use.node.end_lineno if use.form == "method" else None) or use.node.lineno


def _allowed_for(use: Use, build: Inventory) -> bool:
    inside = (one for one in use.root.optional if any(f"{name}.".startswith(f"{one}.") for name in use.names))
    return any(build.has(one) is False for one in inside)


@cache
def _lacks(form: str, name: str, build: Inventory) -> bool:
    if form != "method":
        return build.has(name) is False
    # An instance may have more than its class shows, so only what was once a method is missed.
    owner, _, word = name.rpartition(".")
    if not any(_is_method(owner, word, names) for names in releases().values()):
        return False
    now = surely_now(owner, build)
    entry = build.entry(now) if now else None
    return bool(entry and entry.kind == "class" and build.has(f"{now}.{word}") is False)


def _is_method(owner: str, word: str, names: Inventory) -> bool:
    kind, method = names.entry(owner), names.entry(f"{owner}.{word}")
    return bool(kind and method and (kind.kind, method.kind) == ("class", "function"))


@cache
def surely_now(name: str, build: Inventory) -> str | None:
    """Returns the name if the build has it, or else its sure replacement."""
    if build.has(name):
        return name
    found = replacement(name, build)
    return found.name if found and found.sure else None


@cache
def _trimmed(name: str, build: Inventory) -> str:
    """Drops the end of a name such as tvm.relay.Op.name.upper, which is none of TVM's."""
    lookups = [names.lookup(name) for names in releases().values()]
    if any(one.present for one in lookups):
        return name
    deepest = max(lookups, key=lambda one: (one.present is None, one.depth))
    end = max(deepest.depth + (deepest.present is False), build.lookup(name).depth + 1)
    return ".".join(name.split(".")[:end])


def _arguments(use: Use, call: ast.Call, build: Inventory) -> Iterator[Missing]:
    name = use.names[0]
    if call.keywords and (use.form != "method" or _has_class(name, build)):
        entry = build.entry(surely_now(name, build) or "")
        for keyword in call.keywords:
            if entry and keyword.arg and entry.takes(keyword.arg) is False:
                guarded = use.guard.covers("keyword", build) or _allowed_for(use, build)
                yield Missing(
                    "keyword", f"{name}({keyword.arg}=)", keyword.lineno, guarded, build, use, keyword
                )
    for text in use.strings:
        value = str(text.value)
        if refuses_device(name, value, build):
            written, node = f'{name}("{value}")', use.node
        elif refused_target(value, build) and _takes_target(name):
            written, node = f'"{value}"', text
        else:
            continue
        guarded = use.guard.covers("spelling", build) or _allowed_for(use, build)
        yield Missing("spelling", written, node.lineno, guarded, build, use, node)


def _has_class(method: str, build: Inventory) -> bool:
    owner = build.entry(surely_now(method.rpartition(".")[0], build) or "")
    return bool(owner and owner.kind == "class")


@cache
def _takes_target(function: str) -> bool:
    entries = filter(None, (names.entry(function) for names in releases().values()))
    return any(word.startswith(("target", "tag_or_str")) for one in entries for word in one.parameters or ())
