"""This module tells whether any release took a keyword argument, and what to write in its place."""

from functools import cache

from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.replacements import Replacement
from tvm_matrix.names.shipped import by_nearness, releases
from tvm_matrix.names.table import table


@cache
def ever_took(function: str, keyword: str) -> bool | None:
    """Whether any release's function took the keyword, or None where the inventories cannot tell."""
    answers = {entry.takes(keyword) for names in releases().values() for entry in _called(function, names)}
    return True if True in answers else False if False in answers else None


@cache
def renamed_keyword(function: str, keyword: str, build: Inventory) -> Replacement | None:
    """Finds the keyword's other name, if all of the build's functions that may be meant agree on it."""
    refusing = [entry for entry in _called(function, build) if entry.takes(keyword) is False]
    offers = {keyword_in_table(entry, keyword) for entry in refusing} - {None}
    return offers.pop() if len(offers) == 1 else None


def keyword_replacement(function: str, keyword: str, build: Inventory) -> Replacement | None:
    """Finds the parameter of the build's function that stands for a keyword which it lacks."""
    now = build.entry(function)
    if not now or not now.parameters:
        return None
    if found := keyword_in_table(now, keyword):
        return found
    words = now.parameter_names
    for names in by_nearness(build):
        before = entry.parameter_names if (entry := names.entry(function)) else []
        if keyword in before:
            place = before.index(keyword)
            in_its_place = (
                len(before) == len(words) and words[place] not in before and words[place].isidentifier()
            )
            return Replacement(words[place], "guess") if in_its_place else None
    return None


def keyword_in_table(function: Entry, keyword: str) -> Replacement | None:
    """Looks a keyword up in the checked table, from old to new or from new to old."""
    words = function.parameter_names
    for old, new in table().keywords.items():
        for one, others in ((old, new), *((word, [old]) for word in new)):
            if one == keyword and (other := next((word for word in others if word in words), None)):
                return Replacement(other, "renamed")
    return None


def _called(name: str, names: Inventory) -> list[Entry]:
    """Finds what a name may mean. It is a full one, or as a TypeError has it: `call_tir`, `Var.__init__`."""
    if name.startswith("tvm."):
        return list(filter(None, [names.entry(name)]))
    # Python before 3.10 does not say whose method it was, so a constructor may be any class's.
    if name == "__init__":
        return [entry for entry in names.entries.values() if entry.kind == "class"]
    word = name.removesuffix(".__init__")
    endings = (f":{word}", f".{word}")
    return [one for home, one in names.entries.items() if home.endswith(endings) and one.kind != "module"]
