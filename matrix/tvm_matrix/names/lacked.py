"""What the inventories say of a name or keyword that a running program asked for in vain."""

from functools import cache
from typing import NamedTuple

from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.replacements import Replacement, parameter_replacement, replacement
from tvm_matrix.names.shipped import ever_existed, releases


class Lacked(NamedTuple):
    # False for the program's own mistake. None where the inventories cannot tell.
    ever_existed: bool | None
    # For a keyword, the other keyword alone.
    replacement: Replacement | None


@cache
def lacked(name: str, keyword: str | None, build: Inventory | None) -> Lacked:
    """With a keyword, `name` may be as a TypeError has it: `call_tir` or `Var.__init__`."""
    if not keyword:
        return Lacked(ever_existed(name), replacement(name, build) if build else None)
    answers = {entry.takes(keyword) for names in releases().values() for entry in _called(name, names)}
    existed = True if True in answers else False if False in answers else None
    refusing = [entry for entry in _called(name, build) if entry.takes(keyword) is False] if build else []
    offers = {parameter_replacement(entry, keyword) for entry in refusing} - {None}
    return Lacked(existed, offers.pop() if len(offers) == 1 else None)


def _called(name: str, names: Inventory) -> list[Entry]:
    """Python before 3.10 does not say whose method it was, so a constructor may be any class's."""
    if name.startswith("tvm."):
        return list(filter(None, [names.entry(name)]))
    if name == "__init__":
        return [entry for entry in names.entries.values() if entry.kind == "class"]
    word = name.removesuffix(".__init__")
    endings = (f":{word}", f".{word}")
    return [one for home, one in names.entries.items() if home.endswith(endings) and one.kind != "module"]
