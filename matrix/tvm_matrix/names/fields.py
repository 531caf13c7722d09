"""This module finds the fields and methods that a program asks of TVM's objects, and that a build's lack.

The class of an object is seldom known without running the program. Then a word counts only if a class of
TVM's once had it, no class of the build has it, and the project defines no member of that name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from tvm_matrix.names.edits import last_word_replaced
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.replacements import Replacement, replacement, surely_now
from tvm_matrix.names.scopes import FieldUse, Uses
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.table import row_for, table

_BUILT_IN = {word for kind in (str, bytes, list, dict, set, int, float) for word in dir(kind)}


def defined_in(sources: Sequence[str]) -> Callable[[str], bool]:
    """Returns a test of whether some class in the sources has a member of a name."""

    @cache
    def is_own(word: str) -> bool:
        defines = re.compile(
            rf"\bself\.{word}\s*(?::[^=\n]+)?=(?!=)|^[ \t]+def {word}\(\s*(?:self|cls)\b", re.M
        )
        declares = re.compile(rf"^[ \t]+{word}\s*(?::[^,\n]*[^,\s)]|=\s[^\n]*[^,\s])\s*$", re.M)
        return any(
            defines.search(text) or any(_is_in_class(text, one.start()) for one in declares.finditer(text))
            for text in sources
            if word in text
        )

    return is_own


def _is_in_class(text: str, start: int) -> bool:
    """Whether the nearest line above with less indentation opens a class."""
    depth = len(re.match(r"[ \t]*", text[start : start + 200])[0])  # type: ignore[index]
    above = (line for line in reversed(text[max(start - 20_000, 0) : start].splitlines()) if line.strip())
    opener = next((line for line in above if len(line) - len(line.lstrip()) < depth), "")
    return opener.lstrip().startswith("class ")


def missing_fields(uses: Uses, build: Inventory, is_own: Callable[[str], bool]) -> Iterator[Missing]:
    for use in uses.fields:
        word = use.node.attr
        rows = renamed_fields(word, build)
        if use.maker and (name := _lost_by_its_class(use.maker, word, build)):
            yield _finding(use, name, new_member(name, build), build, doubtful=False)
        elif rows:
            yield from _renamed(use, rows, uses, build, is_own(word))
        elif uses.names and _is_gone(word, build) and not is_own(word):
            # A plain word, such as `profile`, is as likely to belong to another library's object.
            yield _finding(use, f".{word}", None, build, doubtful="_" not in word)


def _renamed(
    use: FieldUse, rows: dict[str, Replacement], uses: Uses, build: Inventory, is_own: bool
) -> Iterator[Missing]:
    word, (found, *_) = use.node.attr, rows.values()
    owner = _owner(use, build)
    if owner is False or (is_own and getattr(use.node.value, "id", "") in ("self", "cls")):
        return
    # A plain word, such as `data`, is worth a doubt only in a file that names the class which lost it.
    classes = {name.split(".")[-2] for old, new in rows.items() for name in (old, new.name)}
    is_plain = word in member_words(build) and "_" not in word
    if is_plain and not any(one.names[0].rpartition(".")[2] in classes for one in uses.names):
        return
    is_shared = word in member_words(build) or table().shared_fields.get(word) in uses.packages
    is_sure = owner or not (is_shared or is_own or not (uses.names or "info" in word))
    yield _finding(use, f".{word}", found, build, doubtful=not is_sure)


def _finding(
    use: FieldUse, name: str, found: Replacement | None, build: Inventory, doubtful: bool
) -> Missing:
    new = found.name.rpartition(".")[2] if found else ""
    guarded = use.guard.covers("attribute", build) or not use.probed.isdisjoint((use.node.attr, new))
    edits = (last_word_replaced(use.node, new),) if found and found.sure and new != use.node.attr else ()
    instead = found and found._replace(name=f".{new}")
    line = use.node.end_lineno or use.node.lineno
    return Missing(
        "field", name, line, use.cell, guarded, build, use.node, None, use.quoting, doubtful, instead, edits
    )


@cache
def renamed_fields(word: str, build: Inventory) -> dict[str, Replacement]:
    """Finds the table's rows for a word in which the build's class has the new member and not the old."""
    found = {}
    for old, afters in table().fields.items():
        if (
            old.endswith(f".{word}")
            and not build.has(old)
            and (now := _class_now(old.rpartition(".")[0], build))
        ):
            new = f"{now}.{afters[0].rpartition('.')[2]}"
            if build.has(new) and build.has(f"{now}.{word}") is False:
                found[old] = Replacement(new, "renamed")
    return found


@cache
def _class_now(kind: str, build: Inventory) -> str | None:
    now = surely_now(kind, build)
    names = (now, row_for(now or kind, "classes"))
    return next(
        (name for name in names if name and (entry := build.entry(name)) and entry.kind == "class"), None
    )


def new_member(name: str, build: Inventory) -> Replacement | None:
    kind, _, word = name.rpartition(".")
    now = _class_now(kind, build)
    rows = (
        one for one in renamed_fields(word, build).values() if build.has(f"{now}.{one.name.split('.')[-1]}")
    )
    found, known = next(rows, None), replacement(name, build)
    return found if found and not (known and known.sure) else known


def _owner(use: FieldUse, build: Inventory) -> bool | None:
    """Whether the object is of the class whose member was renamed, or None where that cannot be told."""
    word = use.node.attr
    kinds = [kind for kind, words in table().sources.items() if use.source in words]
    for kind in [use.maker] if use.maker and _class_now(use.maker, build) else kinds:
        now = _class_now(kind, build)
        if now and build.has(f"{now}.{word}"):
            return False
        if _lost_by_its_class(kind, word, build):
            return True
    return None


@cache
def _lost_by_its_class(kind: str, word: str, build: Inventory) -> str | None:
    name = f"{kind}.{word}"
    had = (names.entry(kind) for names in releases().values() if names.has(name))
    if not any(entry and entry.kind == "class" for entry in had) or not (now := _class_now(kind, build)):
        return None
    if build.has(f"{now}.{word}") is not False:
        return None
    return name if renamed_fields(word, build) or not _instance_may_have(now, word, build) else None


def _instance_may_have(kind: str, word: str, build: Inventory) -> bool:
    """Without a record of fields, an instance may have anything that its class does not show."""
    classes = {home.rpartition(":")[2] for home in build.ancestry(build.lookup(kind).home)}
    fields = _fields(build)
    return not fields or any(
        f"{one}.{member}" in fields for one in classes for member in (word, "__getattr__")
    )


@cache
def _is_gone(word: str, build: Inventory) -> bool:
    """Whether a class that lives on has lost the word, and nothing in the build has it."""
    if kind := table().lost_fields.get(word):
        return bool(_lost_by_its_class(kind, word, build))
    if not _fields(build) or word in _BUILT_IN or word not in _former_owners() or word in member_words(build):
        return False
    living = [now for kind in _former_owners()[word] if (now := surely_now(kind, build))]
    return bool(living) and not any(_instance_may_have(now, word, build) for now in living)


@cache
def _fields(build: Inventory) -> frozenset[str]:
    return frozenset(build.registered.get("field", ()))


@cache
def member_words(build: Inventory) -> frozenset[str]:
    """Returns the words that any class of the build has."""
    members = (word for entry in build.entries.values() if entry.kind == "class" for word in entry.members)
    return frozenset([*members, *(field.rpartition(".")[2] for field in _fields(build))])


@cache
def _former_owners() -> dict[str, set[str]]:
    """Maps each word to the classes of any release that define it themselves."""
    owners = defaultdict(set)
    classes = {id(one): (home, one) for names in releases().values() for home, one in names.entries.items()}
    for home, entry in classes.values():
        for word, place in entry.members.items() if entry.kind == "class" else ():
            if place:
                owners[word].add(home.replace(":", "."))
    return dict(owners)
