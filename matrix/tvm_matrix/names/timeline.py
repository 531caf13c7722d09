"""The timeline is what the inventories say of every name. It is stored, since it takes a second a release.

`python -m tvm_matrix.names.timeline` writes it again after a change to the inventories or the replacements.
"""

import json
import zlib
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from tvm_matrix.files import replacing
from tvm_matrix.model import BuildInfo
from tvm_matrix.names.builds import key_of, names_of
from tvm_matrix.names.differences import NameChange, NameChanges, changes
from tvm_matrix.names.places import places
from tvm_matrix.names.replacements import Replacement
from tvm_matrix.names.shipped import FOLDER, releases

_CHANGES, _PRESENCE = FOLDER / "changes.json.zz", FOLDER / "presence.json.zz"
_ANSWERS = {True: "y", False: "n", None: "?"}


class Step(NamedTuple):
    before: str
    changes: NameChanges


@cache
def steps() -> dict[str, Step]:
    """Compares each release but the first with the one before it, oldest first."""
    stored = json.loads(zlib.decompress(_CHANGES.read_bytes()))
    return {
        release: Step(before, NameChanges(*(tuple(map(_change, rows)) for rows in groups)))
        for release, (before, groups) in stored.items()
    }


def _change(row: list[Any]) -> NameChange:
    return NameChange(*row)._replace(replacement=row[-1] and Replacement(*row[-1]))


def changes_between(old: BuildInfo, new: BuildInfo) -> NameChanges | None:
    """Returns None if the names of either build were never listed."""
    step = steps().get(key_of(new))
    if step and step.before == key_of(old):
        return step.changes
    before, after = names_of(old), names_of(new)
    if before is None or after is None:
        return None
    return NameChanges((), (), ()) if before is after else changes(before, after)


def packed_presence() -> bytes:
    """Returns the deflated JSON of what `_presence` returns."""
    return _PRESENCE.read_bytes()


def _presence() -> dict[str, Any]:
    """Gives each usual or used name a y, n or ? for each release, and the most files that used it."""
    inventories = list(releases().values())
    names = {
        name for inventory in inventories for name in (*places(inventory).usual.values(), *inventory.uses)
    }
    names |= {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
    return {
        "releases": [(inventory.id, inventory.method) for inventory in inventories],
        "names": [
            (
                name,
                "".join(_ANSWERS[inventory.has(name)] for inventory in inventories),
                max(sum(inventory.uses.get(name, ())) for inventory in inventories),
            )
            for name in sorted(names)
            if name.startswith("tvm.")
        ],
    }


def write() -> None:
    found = {new.id: Step(old.id, changes(old, new)) for old, new in pairwise(releases().values())}
    for path, content in ((_CHANGES, found), (_PRESENCE, _presence())):
        with replacing(path) as stream:
            stream.write(zlib.compress(json.dumps(content, separators=(",", ":")).encode(), level=9))


if __name__ == "__main__":
    write()
