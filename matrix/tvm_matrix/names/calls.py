"""This module finds the uses of a name that a build still has, but takes or answers in another way."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from tvm_matrix.names.edits import Edit, Node, end_of, inserted, start_of
from tvm_matrix.names.findings import Missing, found_in
from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.keywords import keyword_replacement
from tvm_matrix.names.positions import moved_arguments
from tvm_matrix.names.replacements import Replacement, as_it_was, surely_now
from tvm_matrix.names.scopes import Use, Uses
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.spellings import DEVICE_FROM_TARGET, refused_target, refuses_device
from tvm_matrix.names.table import Switch, is_same_object, row_for, table


def changed_calls(uses: Uses, build: Inventory) -> Iterator[Missing]:
    names = frozenset(use.names[0] for use in uses.names if use.form in ("import", "attribute"))
    for use in uses.names:
        if len(use.names) > 1 or use.form in ("text", "import", "override") or not (use.call or use.role):
            continue
        now = _function_now(use.names[0], use.form == "method", build)
        if now and (entry := build.entry(now)):
            yield from _changed_meaning(use, now, entry, build)
            if use.call:
                yield from _keywords(use, use.call, now, entry, build)
                yield from moved_arguments(use, use.call, entry, build, names)
        if use.strings:
            yield from _spellings(use, build)


@cache
def _function_now(name: str, is_method: bool, build: Inventory) -> str | None:
    if is_method:
        owner = build.entry(surely_now(name.rpartition(".")[0], build) or "")
        if not (owner and owner.kind == "class"):
            return None
    return surely_now(as_it_was(name), build)


def _changed_meaning(use: Use, now: str, entry: Entry, build: Inventory) -> Iterator[Missing]:
    name = use.names[0]
    if use.role == "type" and not use.call and entry.kind == "function" and _was_a_class(name):
        kind = row_for(now, "classes")
        instead = Replacement(kind, "renamed") if kind and build.has(kind) else None
        yield replace(found_in(use, "class", name, use.node, build, "keyword"), instead=instead)
    if use.call and use.role != "discarded" and (other := row_for(now, "results")) and build.has(other):
        one = found_in(use, "result", name, use.node, build, "result")
        yield replace(one, instead=Replacement(other, "renamed"))
    if (switch := _switch(now, build)) and _needs(switch, use, build):
        text = f"{switch.keyword}=True"
        one = found_in(use, "switch", name, use.node, build, "result")
        yield replace(one, instead=Replacement(f"{now}({text})", "renamed"), edits=(_added(text, use),))


@cache
def _was_a_class(name: str) -> bool:
    return any(one.kind == "class" for names in releases().values() if (one := names.entry(name)))


@cache
def _switch(function: str, build: Inventory) -> Switch | None:
    rows = (row for name, row in table().switches.items() if is_same_object(function, name))
    row, entry = next(rows, None), build.entry(function)
    return row if row and entry and entry.takes(row.keyword) else None


def _needs(switch: Switch, use: Use, build: Inventory) -> bool:
    if use.call and any(keyword.arg in (switch.keyword, None) for keyword in use.call.keywords):
        return False
    inside = ast.walk(use.statement) if use.statement else ()
    words = (node.attr for node in inside if isinstance(node, ast.Attribute))
    return not build.has(use.names[0]) or any(word in switch.words for word in words)


def _added(keyword: str, use: Use) -> Edit:
    if not use.call:
        return inserted(end_of(use.node), f"({keyword})")
    if use.call.keywords:
        return inserted(start_of(use.call.keywords[0]), f"{keyword}, ")
    if use.call.args:
        return inserted(end_of(use.call.args[-1]), f", {keyword}")
    line, column = end_of(use.call)
    return inserted((line, column - 1), keyword)


def _removed(keyword: ast.keyword, call: ast.Call) -> Edit:
    """Takes the comma before a keyword with it, or else all up to the next argument or the bracket."""
    given: list[Node] = [*call.args, *call.keywords]
    others = sorted((one for one in given if one is not keyword), key=start_of)
    line, column = end_of(call)
    after = next((start_of(one) for one in others if start_of(one) > start_of(keyword)), (line, column - 1))
    # The end of an argument in brackets of its own is not known, so the comma goes only after a plain one.
    last = others[-1] if others and start_of(others[-1]) < start_of(keyword) else None
    is_adjacent = last and end_of(last) == (keyword.lineno, keyword.col_offset - len(", "))
    return Edit(end_of(last) if last and is_adjacent else start_of(keyword), after, "")


def _keywords(use: Use, call: ast.Call, now: str, entry: Entry, build: Inventory) -> Iterator[Missing]:
    for keyword in call.keywords:
        # A function with **kwargs takes the old word, but no longer understands it.
        if not keyword.arg or (takes := entry.takes(keyword.arg)):
            continue
        found = keyword_replacement(now, keyword.arg, build) if entry.parameters else None
        if takes is None and not (found and found.sure):
            continue
        one = found_in(use, "keyword", f"{use.names[0]}({keyword.arg}=)", keyword, build, "keyword")
        if table().keywords.get(keyword.arg) == []:
            one = replace(
                one, instead=Replacement(f"{now}() without it", "renamed"), edits=(_removed(keyword, call),)
            )
        elif found:
            line, column = start_of(keyword)
            edit = Edit((line, column), (line, column + len(keyword.arg.encode())), found.name)
            is_free = all(other.arg != found.name for other in call.keywords)
            instead = found._replace(name=f"{now}({found.name}=)")
            one = replace(one, instead=instead, edits=(edit,) if found.sure and is_free else ())
        yield one


def _spellings(use: Use, build: Inventory) -> Iterator[Missing]:
    name = use.names[0]
    for text in use.strings:
        value = str(text.value)
        if refuses_device(name, value, build):
            one = found_in(use, "spelling", f'{name}("{value}")', use.node, build, "spelling")
            yield replace(one, instead=Replacement(DEVICE_FROM_TARGET, "renamed"))
        elif (target := refused_target(value, build)) and takes_target(name):
            one = found_in(use, "spelling", f'"{value}"', text, build, "spelling")
            yield replace(one, instead=Replacement(target, "renamed"))


@cache
def takes_target(function: str) -> bool:
    entries = filter(None, (names.entry(function) for names in releases().values()))
    return any(word.startswith(("target", "tag_or_str")) for one in entries for word in one.parameters or ())
