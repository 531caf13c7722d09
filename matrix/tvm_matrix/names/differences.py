"""This module finds the names that were removed, moved and added between two builds."""

from functools import cache
from typing import NamedTuple

from tvm_matrix.names.inventory import Inventory, Kind
from tvm_matrix.names.places import places
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.shipped import place_of, releases

# Newcomers copy from the tutorials, and there are about twenty tests to each.
_TUTORIAL_WEIGHT = 10


class NameChange(NamedTuple):
    """A module or class that went or came as a whole is one change, and `inside` counts the rest."""

    name: str
    kind: Kind
    inside: int
    # How many of the release's own tutorials and test files use it. For an added name, the newer release's.
    tutorials: int
    tests: int
    replacement: Replacement | None = None

    @property
    def module(self) -> str:
        """This is the top-level module that it is listed under, such as tvm.relax."""
        parts = self.name.split(".")
        return ".".join(parts[: 2 if len(parts) > 2 or self.kind == "module" else 1])

    @property
    def weight(self) -> int:
        return _TUTORIAL_WEIGHT * self.tutorials + self.tests


class NameChanges(NamedTuple):
    """Each list has the most used names first. A moved name has a sure replacement."""

    removed: tuple[NameChange, ...]
    moved: tuple[NameChange, ...]
    added: tuple[NameChange, ...]

    @property
    def breaking(self) -> list[NameChange]:
        return sorted(self.removed + self.moved, key=_rank)


@cache
def changes(old: Inventory, new: Inventory) -> NameChanges:
    gone = _lacking(old, new)
    listed = {top: _change(top, inner, old, replacement(top, new)) for top, inner in gone.items()}
    for top, inner in gone.items():
        # Say where the parts went that did not go with the whole.
        followed = {top: listed[top].replacement}
        for name in sorted(inner - {top}):
            owner = max((one for one in followed if name.startswith(one + ".")), key=len)
            whole = followed[owner]
            if whole and whole.sure and new.has(whole.name + name.removeprefix(owner)) is False:
                followed[name] = replacement(name, new)
                within = {one for one in inner if one.startswith(name + ".")}
                listed[name] = _change(name, within, old, followed[name])
    ranked = sorted(listed.values(), key=_rank)
    moved = [change for change in ranked if change.replacement and change.replacement.sure]
    arrivals = {new.lookup(change.replacement.name).home for change in moved if change.replacement}
    added = [_change(top, inner, new, None) for top, inner in _lacking(new, old).items()]
    return NameChanges(
        removed=tuple(change for change in ranked if not (change.replacement and change.replacement.sure)),
        moved=tuple(moved),
        added=tuple(sorted((one for one in added if new.lookup(one.name).home not in arrivals), key=_rank)),
    )


def _rank(change: NameChange) -> tuple[int, int, str]:
    return -change.weight, -change.inside, change.name


def _lacking(names: Inventory, other: Inventory) -> dict[str, set[str]]:
    """Returns the names that `other` is known to lack, under the first part of each that it lacks."""
    found: dict[str, set[str]] = {}
    for name in {*places(names).usual.values(), *_counted(names).uses}:
        entry, there = names.entry(name), other.lookup(name)
        if there.present is False and entry and name.startswith("tvm.") and not _is_field(name, names):
            top = ".".join(name.split(".")[: there.depth + 1])
            found.setdefault(top, set()).add(name)
    return found


def _is_field(name: str, names: Inventory) -> bool:
    """Whether the name is a field. A release's FFI decides whether those are listed, so they are no news."""
    entry, owner = names.entry(name), names.entry(name.rpartition(".")[0])
    return bool(entry and owner and entry.kind == "value" and owner.kind != "module")


def _counted(names: Inventory) -> Inventory:
    """Returns the inventory whose counts of uses serve for a build, since a wheel has no tests to count."""
    earlier = list(releases().values())[: place_of(names) + 1]
    return next((one for one in (names, *reversed(earlier)) if one.uses), names)


def _change(name: str, inner: set[str], names: Inventory, found: Replacement | None) -> NameChange:
    entry = names.entry(name)
    tutorials, tests = _counted(names).uses.get(name, (0, 0))
    return NameChange(name, entry.kind if entry else "value", len(inner - {name}), tutorials, tests, found)
