"""This module finds the inventory that holds a build's names."""

from functools import cache

from tvm_matrix.model import BuildInfo
from tvm_matrix.names.inventory import Inventory, pack, unpack
from tvm_matrix.names.shipped import releases
from tvm_matrix.store import inventories
from tvm_matrix.store.cache import Cache

# Their Python names are those of the upstream tag, but for a few of its optional parts.
REBUILDS = {"0.19-xtc": "0.19", "0.21-xtc": "0.21"}
# This cache holds the key of the inventory of the build that last ran under each id.
_LATEST = "names-by-build"


def names_of(build: BuildInfo | str) -> Inventory | None:
    """Returns the build's inventory, or None if its names were never listed.

    An id means upstream's release, or else the build that last ran here under that id.
    """
    if isinstance(build, str):
        return shipped_for(build) or by_key(Cache(_LATEST, str).get(_slot(build)))
    return by_key(build.names) if build.names else shipped_for(build.id)


def key_of(build: BuildInfo) -> str:
    """Returns the key of the build's own inventory, or else the release that its id stands for."""
    return build.names or REBUILDS.get(build.id, build.id)


def shipped_for(id: str) -> Inventory | None:
    return releases().get(REBUILDS.get(id, id))


def by_key(key: str | None) -> Inventory | None:
    """A key is a release, or the digest of an inventory that was made here or came with results."""
    if key is None or key in releases():
        return releases().get(key or "")
    data = inventories.kept(key)
    return _unpacked(data) if data else None


def keep(names: Inventory) -> str:
    """Keep an inventory in the cache, and return its key. Raises OSError."""
    return inventories.keep(pack(names, level=9))


def remember(id: str, key: str) -> None:
    Cache(_LATEST, str).put(_slot(id), key)


def _slot(id: str) -> str:
    return id.encode().hex()[:200]


@cache
def _unpacked(data: bytes) -> Inventory | None:
    try:
        return unpack(data)
    except ValueError:
        return None
