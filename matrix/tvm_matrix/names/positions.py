"""This module finds the calls whose positional arguments land on other parameters than they used to."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import takewhile

from tvm_matrix.names.edits import Edit, inserted, start_of
from tvm_matrix.names.findings import Missing, found_in
from tvm_matrix.names.guards import last_word
from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.keywords import keyword_in_table
from tvm_matrix.names.replacements import as_it_was, former_names
from tvm_matrix.names.scopes import Use
from tvm_matrix.names.shipped import by_nearness
from tvm_matrix.names.table import is_same_object, table


def moved_arguments(
    use: Use, call: ast.Call, now: Entry, build: Inventory, names: frozenset[str]
) -> Iterator[Missing]:
    """`names` are all that the file uses. They tell which releases it can have been written for."""
    name = use.names[0]
    if now.parameters is None:
        return
    unpacked = _unpacked_arguments(use, call, now, build, names)
    if unpacked or _has_star(call):
        yield from filter(None, [unpacked])
        return
    older = _other_signatures(name, tuple(now.parameters), len(call.args), not _binds(call, now), build)
    older = {release: entry for release, entry in older.items() if _binds(call, entry)}
    if not older:
        return
    # A call that fits the build's function may have been written for it, unless the file's names say no.
    is_old = not _binds(call, now) or _fills_span(call, now) or not build.has(name)
    fitting = (
        _written_for(names, build) if not is_old or len(set(map(_positional, older.values()))) > 1 else []
    )
    meant = [older[one] for one in fitting if one in older]
    if not is_old and (not meant or _was_taken_over(name)):
        return
    if not build.has(name) and not meant and _newest_with(name, build) not in older:
        return
    places = {_places(call, entry, now) for entry in meant or list(older.values())[:1]}
    doubtful = not is_old and len(meant) < len(fitting)
    edits = _as_keywords(call, places.pop(), now) if len(places) == 1 and not doubtful else ()
    one = found_in(use, "argument", name, use.node, build, "keyword")
    yield replace(one, edits=edits, doubtful=doubtful, detail=now.signature or "")


def _has_star(call: ast.Call) -> bool:
    return any(isinstance(one, ast.Starred) for one in call.args)


def _unpacked_arguments(
    use: Use, call: ast.Call, now: Entry, build: Inventory, names: frozenset[str]
) -> Missing | None:
    """`*args` may fill any place and `**more` any keyword, so any parameter's change may break the call."""
    name, has_more = use.names[0], any(keyword.arg is None for keyword in call.keywords)
    if not (has_more or _has_star(call)):
        return None
    parameters, is_old = tuple(now.parameters or ()), not build.has(name)
    changed = set(_other_signatures(name, parameters, sys.maxsize, False, build) if _has_star(call) else ())
    newest = _newest_with(name, build) if is_old else None
    old = newest.entry(as_it_was(name)) if newest and has_more else None
    lost_a_keyword = old and any(now.takes(word) is False for word in old.parameter_names if word[0] != "*")
    is_certain = bool(newest in changed or lost_a_keyword)
    if not is_certain and (_was_taken_over(name) or changed.isdisjoint(_written_for(names, build))):
        return None
    one = found_in(use, "argument", name, use.node, build, "keyword")
    return replace(one, doubtful=not is_certain, detail=now.signature or "")


@cache
def _other_signatures(
    name: str, now: tuple[str, ...], given: int, is_refused: bool, build: Inventory
) -> dict[Inventory, Entry]:
    """Returns the releases, nearest first, that give so many arguments another meaning, or take them."""
    new = Entry("function", {}, (), now, False)
    found = {}
    for release in by_nearness(build):
        old = next(filter(None, map(release.entry, [name, *former_names(name)])), None)
        if old and old.parameters is not None and old.parameters != list(now):
            words = _words(old)[:given]
            moved = [_successor(word, old, new) for word in words] != _words(new)[: len(words)]
            if moved or is_refused:
                found[release] = old
    return found


def _positional(entry: Entry) -> tuple[str, ...]:
    return tuple(takewhile(lambda word: word[0] not in "*~", entry.parameters or ()))


def _words(entry: Entry) -> list[str]:
    return [word.rstrip("=") for word in _positional(entry)]


def _successor(word: str, old: Entry, new: Entry) -> str | None:
    """Returns the parameter that does a former one's job: its namesake, or a new word in its place."""
    if word in _words(new):
        return word
    if (row := keyword_in_table(new, word)) and row.name not in old.parameter_names:
        return row.name
    in_place = _words(new)[_words(old).index(word) :][:1]
    if not in_place and any(one[0] == "*" and one[1:2].isalpha() for one in new.parameters or ()):
        return word
    return next((one for one in in_place if one not in old.parameter_names), None)


def _binds(call: ast.Call, entry: Entry) -> bool:
    """Whether the function takes that many positional arguments, and gets all that it must have."""
    words, given = _positional(entry), len(call.args)
    if given > len(words):
        return any(one[0] == "*" and one[1:2].isalpha() for one in entry.parameters or ())
    # Keywords are counted rather than matched, since a renamed one is a finding of its own.
    needed = sum("=" not in word for word in words[given:])
    named = {keyword.arg for keyword in call.keywords}
    return (None in named or needed <= len(named)) and named.isdisjoint(_words(entry)[:given])


def _fills_span(call: ast.Call, entry: Entry) -> bool:
    """Most constructors end with `span`, which takes in silence the argument of a parameter that went."""
    return any(
        word == "span" and "span" not in last_word(given).lower() and not isinstance(given, ast.Constant)
        for word, given in zip(_words(entry), call.args, strict=False)
    )


@lru_cache(maxsize=32)
def _written_for(names: frozenset[str], build: Inventory) -> list[Inventory]:
    """Returns the releases, and the build, that lack the fewest of a file's names."""
    candidates = dict.fromkeys([build, *by_nearness(build)])
    lacking = {one: sum(one.has(name) is False for name in names) for one in candidates}
    return [one for one, count in lacking.items() if count == min(lacking.values())]


def _newest_with(name: str, build: Inventory) -> Inventory | None:
    return next((one for one in by_nearness(build) if one.has(as_it_was(name))), None)


@cache
def _was_taken_over(name: str) -> bool:
    """Whether another class was renamed to this name, so that its former signature is not this one's."""
    return any(is_same_object(name, new) for afters in table().renamed.values() for new in afters)


def _places(call: ast.Call, old: Entry, now: Entry) -> tuple[str | None, ...]:
    words = _words(old)[: len(call.args)]
    return (*(_successor(word, old, now) for word in words), *[None] * (len(call.args) - len(words)))


def _as_keywords(call: ast.Call, places: tuple[str | None, ...], now: Entry) -> tuple[Edit, ...]:
    """Names each argument from the first that moved. Nothing is offered if one has no place, or one lacks."""
    required = {word for word in _positional(now) if "=" not in word}
    named = {*places, *(keyword.arg for keyword in call.keywords)}
    if not {*places} <= {*_words(now)} or not required <= named:
        return ()
    kept = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(places, _words(now), strict=False))))
    return tuple(
        inserted(start_of(one), f"{word}=") for one, word in [*zip(call.args, places, strict=True)][kept:]
    )
