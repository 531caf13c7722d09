"""This module finds what to write in place of a name that a build lacks."""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import cache
from typing import Literal, NamedTuple, TypeAlias, get_args

from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.places import places
from tvm_matrix.names.shipped import by_nearness, ever_existed, place_of, releases
from tvm_matrix.names.table import Rows, table

# From the surest: in the checked table; the same object or signature in another place; in the table as
# what took over the job, with another interface; only a likeness.
Basis: TypeAlias = Literal["renamed", "moved", "successor", "guess"]
_DOUBT = {basis: place for place, basis in enumerate(get_args(Basis))}
# Relax and MetaSchedule have many lookalikes of what these held, and none of them takes Relay's objects.
_WENT_WITH_RELAY = ("tvm.relay", "tvm.autotvm", "tvm.auto_scheduler")


class Replacement(NamedTuple):
    name: str
    basis: Basis

    @property
    def sure(self) -> bool:
        """Whether writing the one name for the other is all that the change asks."""
        return self.basis in ("renamed", "moved")

    def doubted(self, basis: Basis) -> Replacement:
        return Replacement(self.name, max(self.basis, basis, key=_DOUBT.__getitem__))

    def __str__(self) -> str:
        words = {"successor": "its successor, with another interface, is {}", "guess": "perhaps {} (a guess)"}
        return words.get(self.basis, "use {}").format(self.name)


@cache
def replacement(name: str, build: Inventory) -> Replacement | None:
    """Finds a name that the build has for one that it lacks, by following it from release to release."""
    route = _route(name, build)
    if not route or build.has(name) is not False:
        return None
    current, last_seen = Replacement(name, "renamed"), route[0]
    for names in route[1:]:
        if names.has(current.name) is False and (found := _step(current.name, last_seen, names)):
            current = found.doubted(current.basis)
        if names.has(current.name):
            last_seen = names
    return current if last_seen is build else None


@cache
def surely_now(name: str, build: Inventory) -> str | None:
    """Returns the name if the build has it, or else its sure replacement."""
    if build.has(name):
        return name
    found = replacement(name, build)
    return found.name if found and found.sure else None


@cache
def as_it_was(name: str) -> str:
    """Finds the release's name behind a half ported one: `tvm.tirx.Schedule` was `tvm.tir.Schedule`."""
    return next(iter(former_names(name)), name) if ever_existed(name) is False else name


@cache
def former_names(name: str) -> list[str]:
    """Returns what the name was before the table renamed a module that it is in."""
    parts = name.split(".")
    starts = ((".".join(parts[:depth]), parts[depth:]) for depth in range(len(parts) - 1, 1, -1))
    rows = table().renamed.items()
    names = (".".join([old, *rest]) for start, rest in starts for old, afters in rows if start in afters)
    return [one for one in names if ever_existed(one)]


def _route(name: str, build: Inventory) -> list[Inventory]:
    """Lists the inventories from the nearest release that has the name to the build."""
    order = list(releases().values())
    start = next((names for names in by_nearness(build) if names.has(name)), None)
    if start is None:
        return []
    first, last = order.index(start), place_of(build)
    between = order[first : last + 1] if first <= last else order[last : first + 1][::-1]
    return between if between[-1] is build else [*between, build]


@cache
def _step(name: str, old: Inventory, new: Inventory) -> Replacement | None:
    """Finds the replacement of a name that `old` has and `new` lacks."""
    parent, _, word = name.rpartition(".")
    parents = [] if new.has(parent) or "." not in parent else _parents(parent, old, new)
    if rows := _rows(name, old, new):
        # A row gives the usual name. Keep the module or class as it was written, where that works.
        last, home = rows[0].name.rpartition(".")[2], new.lookup(rows[0].name).home
        beside = (f"{owner}.{last}" for owner in (parent, *(one.name for one in parents)))
        same = (one for one in beside if rows[0].sure and new.has(one) and new.lookup(one).home == home)
        return rows[0]._replace(name=next(same, rows[0].name))
    found = [
        Replacement(f"{one.name}.{word}", "moved" if one.sure else "guess")
        for one in parents
        if new.has(f"{one.name}.{word}")
    ]
    if (home := old.lookup(name).home) and not any(one.sure for one in found):
        found += _elsewhere(home, word, old, new)
        found += _alike(name, next((one.name for one in parents if one.sure), parent), old, new)
    # A word that TVMScript dropped may linger in its builder's source, where it no longer works.
    found = [one.doubted("guess") if _left_tvmscript(name, one.name) else one for one in found]
    return min(found, key=lambda one: not one.sure, default=None)


def _left_tvmscript(old: str, new: str) -> bool:
    return old.startswith("tvm.script.") and ".script.builder.ir." in new


def _parents(parent: str, old: Inventory, new: Inventory) -> list[Replacement]:
    """Returns all that replaced a parent, since a module may have been split in several."""
    return [*filter(None, [_step(parent, old, new)]), *_rows(parent, old, new)]


def _rows(name: str, old: Inventory, new: Inventory) -> list[Replacement]:
    distance = place_of(new) - place_of(old)
    directions = (
        _table_by_home(old, forward)
        for forward in (True, False)
        if distance == 0 or forward == (distance > 0)
    )
    return [one for rows in directions for one in rows.get(old.lookup(name).home, ()) if new.has(one.name)]


@cache
def _table_by_home(old: Inventory, forward: bool) -> dict[str, list[Replacement]]:
    """Keys the table by the object that a row is about, so that it holds under all of the object's names."""
    sections: dict[Basis, Rows] = {"renamed": table().renamed | table().fields}
    sections |= {"successor": table().successors} if forward else {}
    found: dict[str, list[Replacement]] = {}
    for basis, rows in sections.items():
        for before, afters in rows.items():
            for one, other in ((before, after) if forward else (after, before) for after in afters):
                if home := old.lookup(one).home:
                    found.setdefault(home, []).append(Replacement(other, basis))
    return found


def _elsewhere(home: str, word: str, old: Inventory, new: Inventory) -> list[Replacement]:
    """Finds the same object under another of its names, or one just like it that has turned up."""
    before, after = places(old), places(new)
    kind = old.entries[home].kind
    defined = home.replace(":", ".")
    for other in sorted(before.bindings.get(home, ()), key=lambda name: (name != defined, len(name), name)):
        there = new.lookup(other).home
        if (
            (other == defined or other.endswith("." + word))
            and there in new.entries
            and _is_same(home, old, there, new)
            and there in after.usual
        ):
            return [Replacement(_called(there, word, new), "moved")]
    if home not in before.by_word.get(word, ()):
        return []
    arrived = [
        there
        for there in sorted(after.by_word.get(word, set()) & new.entries.keys())
        if new.entries[there].kind == kind and not any(map(old.has, after.bindings[there]))
        if there in after.usual
    ]
    same = [there for there in arrived if _is_same(home, old, there, new)]
    # Many functions are called `convert` or `main`, and take the same arguments.
    sure = len(same) == 1 and kind != "value" and _has_more_than_its_name(home, old, same[0], new)
    sure = sure and not home.startswith(_WENT_WITH_RELAY)
    near = [there for there in arrived if _ratio(home, there) >= 0.75]
    closest = max(same if sure else near, key=lambda there: _ratio(home, there), default=None)
    return [Replacement(_called(closest, word, new), "moved" if sure else "guess")] if closest else []


def _called(home: str, word: str, names: Inventory) -> str:
    """Returns the object's shortest name in a package that it belongs to, and does not merely import it."""
    known = places(names)
    own = [name for name in known.bindings[home] if home.startswith(name.removesuffix("." + word))]
    return min(own, key=lambda name: (len(name), name), default=known.usual[home])


def _is_same(home: str, old: Inventory, there: str, new: Inventory) -> bool:
    one, other = old.entries[home], new.entries[there]
    if one.kind in ("module", "class") or other.kind in ("module", "class"):
        mine, theirs = _own_members(home, old), set(new.members(there))
        if one.kind != other.kind or len(mine & theirs) < max(0.6 * len(mine), one.kind == "module"):
            return False
    if one.parameters is None or other.parameters is None:
        return True
    mine, theirs = set(one.parameter_names), set(other.parameter_names)
    return len(mine & theirs) >= 0.6 * len(mine)


def _has_more_than_its_name(home: str, old: Inventory, there: str, new: Inventory) -> bool:
    """Two things with no members and no parameters are alike in everything, so their places must tell."""
    one, other = old.entries[home], new.entries[there]
    members = _own_members(home, old) & set(new.members(there)) if one.kind in ("module", "class") else set()
    parameters = (
        set(one.parameter_names) & set(other.parameter_names)
        if one.parameters and other.parameters
        else set()
    )
    return bool(members or parameters) or _ratio(home, there) >= 0.6


def _own_members(home: str, names: Inventory) -> set[str]:
    members = names.members(home) if ":" not in home else names.entries[home].members
    return {word for word, place in members.items() if place.startswith(home)}


def _alike(name: str, parent: str, old: Inventory, new: Inventory) -> list[Replacement]:
    """Guesses at a new member of the same parent with a similar name."""
    was, _, word = name.rpartition(".")
    entry = old.entry(name)
    scores = [
        (_ratio(word, other) + (0.2 if entry.parameters and now.parameters == entry.parameters else 0), other)
        for other, home in new.members(new.lookup(parent).home).items()
        if entry and (now := new.entries.get(home)) and now.kind == entry.kind
        if old.has(f"{was}.{other}") is False
    ]
    score, other = max(scores, default=(0, ""))
    return [Replacement(f"{parent}.{other}", "guess")] if score >= 0.85 else []


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()
