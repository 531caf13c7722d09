"""An object has many names. This module finds them all, and the one that users would write."""

from collections import defaultdict
from functools import cache, cached_property
from itertools import takewhile

from tvm_matrix.names.inventory import Inventory


class Places:
    def __init__(self, names: Inventory) -> None:
        self._names = names
        # The module and attribute of each binding of an object.
        self.bindings: dict[str, list[str]] = defaultdict(list)
        # The homes of the objects that some module binds to a word.
        self.by_word: dict[str, set[str]] = defaultdict(set)
        for module, entry in names.entries.items():
            for word, home in names.members(module).items() if entry.kind == "module" else ():
                if home and "._" not in f"{module}.{word}":
                    self.bindings[home].append(f"{module}.{word}")
                    self.by_word[word].add(home)

    @cached_property
    def usual(self) -> dict[str, str]:
        """Maps each home that has a public name to the one that is best known."""
        names = self._names
        usual: dict[str, str] = {}
        by_use = sorted(names.uses, key=lambda name: (sum(names.uses[name]), -len(name)))
        used = {names.lookup(name).home: name for name in by_use if "._" not in name}
        level = {root: root for root in ("tvm",) if root in names.entries}
        later = {root: root for root in ("tvm_ffi",) if root in names.entries}
        while level or later:
            if not level:
                level, later = later, {}
            level = {home: used.get(home, name) for home, name in level.items()}
            usual |= level
            offers: dict[str, list[str]] = defaultdict(list)
            for parent, name in level.items():
                for word, home in self._exports(parent).items():
                    if home not in usual:
                        offers[home].append(f"{name}.{word}")
            level = {
                home: min(found, key=lambda name: (-_likeness(name, home), len(name), name))
                for home, found in offers.items()
            }
        return usual

    def _exports(self, parent: str) -> dict[str, str]:
        """Leaves out what a module imported for its own use."""
        names = self._names
        entry = names.entries[parent]
        members = names.members(parent) if entry.kind == "module" else entry.members
        hands_on = (
            entry.kind != "module"
            or ".script" in parent
            or any(home == f"{parent}.{word}" for word, home in members.items())
        )
        return {
            word: home
            for word, home in members.items()
            if home in names.entries and word[0] != "_"
            if home.startswith((parent + ".", parent + ":"))
            or (hands_on and (":" in home or parent in ("tvm", "tvm.script")))
        }


def _likeness(name: str, home: str) -> int:
    parts = home.replace(":", ".").split(".")
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(name.split("."), parts, strict=False))
    return len(list(shared)) + 10 * name.endswith("." + parts[-1])


@cache
def places(names: Inventory) -> Places:
    return Places(names)
