"""This module knows the classes that became one, and so no longer tell their objects apart."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from tvm_matrix.names.findings import Missing, found_in
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.replacements import Replacement, as_it_was, surely_now
from tvm_matrix.names.scopes import Use, Uses
from tvm_matrix.names.shipped import by_nearness, releases
from tvm_matrix.names.table import table


def may_tell_apart(use: Use) -> bool:
    """Whether a class serves for more than making an object or annotating one."""
    return use.form == "attribute" and not use.call and use.role != "annotation"


@cache
def merged_into(name: str, build: Inventory) -> str | None:
    """Returns the class that a name now shares with others, if the name is from before they became one."""
    name = as_it_was(name)
    for new, olds in table().merged.items():
        if name.endswith(tuple(old[old.rindex(".") :] for old in olds)) and build.has(new):
            was_apart = any(one.has(name) and not one.has(new) for one in releases().values())
            if was_apart and _home_now(name, build) == build.lookup(new).home:
                return new
    return None


def classes_made_one(name: str, used: Iterable[str], build: Inventory) -> list[str]:
    """Returns a name's class and those that it became one with: the table's, or others that a file uses."""
    if new := merged_into(name, build):
        return table().merged[new]
    old = next((one for one in by_nearness(build) if one.has(name)), None)
    if not (
        old and (entry := old.entry(name)) and entry.kind == "class" and (home := _home_now(name, build))
    ):
        return []
    others = (one for one in used if old.has(one) and old.lookup(one).home != old.lookup(name).home)
    twins = sorted(one for one in others if _home_now(one, build) == home)
    return [name, *twins] if twins else []


def merged_classes(uses: Uses, build: Inventory) -> Iterator[Missing]:
    """Yields a doubt for each such class that keeps its name, since no other finding would tell of it."""
    for use in filter(may_tell_apart, uses.names):
        name = use.names[0]
        if (new := merged_into(name, build)) and keeps_an_old_name(name, build):
            one = found_in(use, "merged", name, use.node, build, "result")
            instead, detail = Replacement(new, "successor"), " and ".join(table().merged[new])
            yield replace(one, doubtful=True, instead=instead, detail=detail)


def keeps_an_old_name(name: str, build: Inventory) -> bool:
    """Whether the class is still written as it was when it stood apart, but for its package's new name."""
    return bool((now := surely_now(as_it_was(name), build)) and merged_into(now, build))


def _home_now(name: str, build: Inventory) -> str:
    return build.lookup(surely_now(name, build) or "").home
