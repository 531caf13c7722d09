"""This module follows one name through the releases: where it exists, and what replaced it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from tvm_matrix.errors import BadInput
from tvm_matrix.names.inventory import Inventory, Kind
from tvm_matrix.names.places import places
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.shipped import ever_existed, having, releases

T = TypeVar("T")
# The aliases of TVM's own documents.
ALIASES = {
    "T": ("script.tirx", "script.tir"),
    "Ts": ("script.s_tir",),
    "R": ("script.relax",),
    "I": ("script.ir",),
    "ms": ("s_tir.meta_schedule", "meta_schedule"),
    "dl": ("s_tir.dlight", "dlight"),
}


class History(NamedTuple):
    name: str
    kind: Kind | None
    releases: list[str]
    # The releases whose inventories cannot tell.
    unknown: list[str]
    # Each with the releases that it holds for.
    signatures: dict[str, list[str]]
    replacements: dict[Replacement, list[str]]
    # Only for a name that no release has.
    nearest: list[str]


def history(written: str) -> History:
    name = full_name(written)
    present = having(name)
    entries = {release: releases()[release].entry(name) for release in present}
    order = list(releases())
    later = order[order.index(present[0]) :] if present else []
    return History(
        name=name,
        kind=next((entry.kind for entry in reversed(entries.values()) if entry), None),
        releases=present,
        unknown=[release for release, names in releases().items() if names.has(name) is None],
        signatures=_grouped(
            present, lambda release: entry.signature if (entry := entries[release]) else None
        ),
        replacements=_grouped(later, lambda release: replacement(name, releases()[release])),
        nearest=[] if present else nearest(name, list(releases().values())),
    )


def full_name(written: str) -> str:
    """Expands what people write, such as relax.Var, T.grid or tvm.cpu(), to a dotted name."""
    name = written.strip().strip("`").removesuffix("()")
    if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*){0,30}", name):
        raise BadInput(f"'{written}' is not a dotted name such as tvm.relax.Constant.")
    first, dot, rest = name.partition(".")
    if first in ("tvm", "tvm_ffi"):
        return name
    options = [f"tvm.{start}{dot}{rest}" for start in ALIASES.get(first, (first,))]
    return max(options, key=lambda option: len(having(option))) if any(map(ever_existed, options)) else name


def nearest(name: str, inventories: list[Inventory], count: int = 3) -> list[str]:
    """Suggests names that are spelt alike, or are the same word in another module, the newest first."""
    parts = name.split(".") if name.startswith("tvm") else ["tvm", *name.split(".")]
    found: dict[str, None] = {}
    for names in reversed(inventories):
        depth = min(names.lookup(".".join(parts)).depth, len(parts) - 1)
        members = names.members(names.lookup(".".join(parts[:depth])).home) if depth else {"tvm": "tvm"}
        by_lower = {word.lower(): word for word, home in members.items() if home and word[0] != "_"}
        for word in get_close_matches(parts[depth].lower(), by_lower, count, cutoff=0.7):
            mended = ".".join([*parts[:depth], by_lower[word], *parts[depth + 1 :]])
            found |= {mended: None} if names.has(mended) else {}
    close = get_close_matches(".".join(parts), found, count, cutoff=0)
    # Every fifth release is enough to find a word, and takes a fifth of the time.
    sampled = inventories[::-5] if len(close) < count or "." not in name else []
    namesakes = _namesakes(parts[-1], sampled, exactly=bool(close))
    # A word alone is more likely to lack its module than to be misspelt.
    return list(dict.fromkeys(close + namesakes if "." in name else namesakes + close))[:count]


def _namesakes(word: str, inventories: list[Inventory], exactly: bool) -> list[str]:
    """Returns the names that end in this word, the most used first."""
    uses: Counter[str] = Counter()
    for names in inventories:
        known = places(names)
        for one in [word] if exactly else get_close_matches(word, known.by_word, 1, cutoff=0.8):
            for name in filter(None, map(known.usual.get, known.by_word.get(one, ()))):
                uses[name] += sum(names.uses.get(name, ()))
    return sorted(uses, key=lambda name: (not name.endswith("." + word), -uses[name], len(name), name))


def _grouped(ids: Iterable[str], value_in: Callable[[str], T | None]) -> dict[T, list[str]]:
    groups: dict[T, list[str]] = {}
    for release in ids:
        if (value := value_in(release)) is not None:
            groups.setdefault(value, []).append(release)
    return groups
