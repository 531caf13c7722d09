"""This module finds the strings that are names in TVM: keys of attributes, and all that TVM registers."""

import ast
from collections.abc import Collection, Iterator
from functools import cache
from typing import get_args

from tvm_matrix.names.edits import Edit, end_of
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.guards import last_word
from tvm_matrix.names.inventory import Inventory, Registry
from tvm_matrix.names.replacements import Replacement
from tvm_matrix.names.scopes import TextUse, Uses
from tvm_matrix.names.shipped import ever_existed, ever_registered, place_of, releases
from tvm_matrix.names.spellings import refused_target
from tvm_matrix.names.table import table


def missing_strings(uses: Uses, build: Inventory) -> Iterator[Missing]:
    on_line = {(use.cell, use.node.lineno, _text(use)) for use in uses.texts}
    for use in uses.texts:
        text = _text(use)
        registry, new = _lacking(build).get(text, (None, None))
        if registry and _is_meant_as(registry, use, new is not None):
            # A line with both spellings serves both releases.
            guarded = (use.cell, use.node.lineno, new) in on_line or _allows_for_lack(use, registry, build)
            instead, edits = (Replacement(f'"{new}"', "renamed"), _edits(use, new)) if new else (None, ())
            place = (use.node.lineno, use.cell, guarded, build, use.node, None, use.quoting)
            yield Missing("string", f'"{text}"', *place, instead=instead, edits=edits, detail=registry)
    for use in uses.unread:
        yield Missing("script", "TVMScript", use.node.lineno, use.cell, False, build, use.node, doubtful=True)


def loose_targets(uses: Uses, build: Inventory, found: Collection[ast.AST]) -> Iterator[Missing]:
    """Yields the targets with options whose way to TVM cannot be followed, as through a test's parameters."""
    for use in uses.texts if uses.names else ():
        if use.node not in found and (target := refused_target(_text(use), build)):
            place = (use.node.lineno, use.cell, use.guard.covers("spelling", build), build, use.node)
            instead = Replacement(target, "renamed")
            yield Missing("spelling", f'"{_text(use)}"', *place, doubtful=True, instead=instead)


def _text(use: TextUse) -> str:
    parts = use.node.values if isinstance(use.node, ast.JoinedStr) else [use.node]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "…" for part in parts)


@cache
def _lacking(build: Inventory) -> dict[str, tuple[str, str | None]]:
    """Maps each string that the build no longer knows to what it named, and to its new spelling."""
    found: dict[str, tuple[str, str | None]] = {}
    for registry in get_args(Registry):
        if registry != "field" and (known := set(build.registered.get(registry, ()))):
            found |= {name: (registry, _renamed(name, known)) for name in ever_registered(registry) - known}
    for release, rows in table().attributes.items():
        is_after = place_of(build) >= list(releases()).index(release)
        found |= {
            old if is_after else new: ("attribute", new if is_after else old) for old, new in rows.items()
        }
    return found


def _renamed(name: str, known: set[str]) -> str | None:
    rows = (
        (old, new) for old, afters in table().registered.items() for new in afters if name.startswith(old)
    )
    return next((one for old, new in rows if (one := new + name.removeprefix(old)) in known), None)


def _is_meant_as(registry: str, use: TextUse, was_renamed: bool) -> bool:
    """Many functions are registered under a Python name or a plain word, which any string may hold."""
    text = _text(use)
    called = last_word(use.call) if use.call else ""
    if registry == "pipeline":
        keywords = [one.arg or "" for one in use.call.keywords if one.value is use.node] if use.call else []
        return called == "get_pipeline" or any("pipeline" in word for word in keywords)
    if called.startswith("register") and not was_renamed:
        return False
    if registry != "function":
        return "." in text
    is_ambiguous = "." not in text or ever_existed(f"tvm.{text}")
    return not is_ambiguous or any(word in called.lower() for word in ("global_func", "packed", "extern"))


def _allows_for_lack(use: TextUse, registry: str, build: Inventory) -> bool:
    call = use.call if use.call and last_word(use.call) == "get_global_func" else None
    flags = [*call.args[1:], *(keyword.value for keyword in call.keywords)] if call else []
    allows = any(isinstance(flag, ast.Constant) and flag.value for flag in flags)
    return allows or use.guard.covers("result" if registry == "attribute" else "spelling", build)


def _edits(use: TextUse, new: str) -> tuple[Edit, ...]:
    """Keeps the quotes. A string with a prefix, in parts or with escapes is left to a person."""
    node, (line, column) = use.node, end_of(use.node)
    if line != node.lineno or column - node.col_offset != len(_text(use).encode()) + 2:
        return ()
    return (Edit((line, node.col_offset + 1), (line, column - 1), new),)
