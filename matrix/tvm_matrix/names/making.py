"""This module makes a release's inventory from what importing it showed, from its source, or from both."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.names import builds
from tvm_matrix.names.documents import read_document
from tvm_matrix.names.files import project_files
from tvm_matrix.names.inventory import Entry, Inventory
from tvm_matrix.names.reading.importer import read_entries
from tvm_matrix.names.shipped import read_folder, write_folder, write_rebuild
from tvm_matrix.names.uses import find_uses

_TUTORIALS = ("tutorials", "gallery", "docs")
_TESTS = ("tests/python",)
_SCRIPT = "tvm.script.tir"


def imported(id: str, origin: str, entries: Mapping[str, Entry], sources: str) -> Inventory:
    return Inventory(id, "imported", origin, _with_parser_words(entries), sources)


def with_source(id: str, origin: str, source: Path, ffi: Path | None, build: Inventory | None) -> Inventory:
    """With a build, the source adds only what importing cannot show, and the counts of uses."""
    entries = read_entries(source, ffi)
    if build:
        names = replace(build, id=id, origin=origin, entries=_completed(build.entries, entries))
    else:
        names = Inventory(id, "read", origin, _with_parser_words(entries))
    tutorials, tests = (_count_uses(names, source, folders) for folders in (_TUTORIALS, _TESTS))
    return replace(names, uses={name: [tutorials[name], tests[name]] for name in sorted(tutorials | tests)})


def save(names: Inventory, folder: Path | None) -> None:
    """Save an inventory among the releases in a folder, or else in the cache."""
    if folder and names.id not in builds.REBUILDS and not re.fullmatch(r"\d+\.\d+", names.id):
        raise BadInput(f"--ship is for a release such as 0.28, not for '{names.id}'.")
    if not folder and builds.shipped_for(names.id):
        raise BadInput(f"{names.id} means upstream's release. Choose another id, such as {names.id}-mine.")
    try:
        if folder and names.id in builds.REBUILDS:
            write_rebuild(folder, names)
        elif folder:
            write_folder(folder, [*(one for one in read_folder(folder) if one.id != names.id), names])
        else:
            builds.remember(names.id, builds.keep(names))
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot save the inventory in {folder or 'the cache'}: {error}") from None


def _has_parser_words(entries: Mapping[str, Entry]) -> bool:
    """Up to 0.10, the parser looks TVMScript's words up in a registry, and no module has them."""
    return "tvm.script.registry" in entries and _SCRIPT in entries


def _with_parser_words(entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
    if not _has_parser_words(entries):
        return entries
    return {**entries, _SCRIPT: entries[_SCRIPT]._replace(open=True)}


def _completed(seen: Mapping[str, Entry], read: Mapping[str, Entry]) -> dict[str, Entry]:
    entries = dict(seen)
    modules = (home for home, entry in read.items() if entry.kind == "module")
    waiting = [home for home in modules if home not in seen or (seen[home].open and not seen[home].members)]
    entries |= {home: read[home] for home in waiting}
    if _has_parser_words(seen) and _SCRIPT in read:
        # A stub file declares many of them, and only reading finds it.
        members = {**read[_SCRIPT].members, **seen[_SCRIPT].members}
        entries[_SCRIPT] = seen[_SCRIPT]._replace(members=members)
        waiting.append(_SCRIPT)
    for home in waiting:
        for other in (*read[home].members.values(), *read[home].bases):
            if other and other not in entries:
                entries[other] = read[other]
                waiting.append(other)
    return entries


def _count_uses(names: Inventory, source: Path, folders: tuple[str, ...]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in project_files([source / folder for folder in folders if (source / folder).is_dir()]).files:
        used = set()
        for name in {name for use in find_uses(read_document(file).cells).names for name in use.names}:
            parts = name.split(".")[: names.lookup(name).depth]
            used |= {".".join(parts[:end]) for end in range(2, len(parts) + 1)}
        counts.update(used)
    return counts
