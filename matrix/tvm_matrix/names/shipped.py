"""This module reads and writes the inventories that ship with tvm-matrix, one for each release."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from packaging.version import Version

from tvm_matrix.files import PACKAGE, replacing
from tvm_matrix.names.inventory import Inventory, Registry, pack, unpack

FOLDER = PACKAGE / "catalog" / "names"
_SUFFIX = ".json.zst"
_REBUILD_SUFFIX = ".registered.zst"


@cache
def releases() -> dict[str, Inventory]:
    """Returns each release's inventory, oldest first."""
    return {names.id: names for names in read_folder(FOLDER)}


@cache
def ever_registered(registry: Registry) -> frozenset[str]:
    """Returns all that some recorded build has. A rebuild shows that a name was TVM's, and no more."""
    rebuilds = (unpack(path.read_bytes()) for path in FOLDER.glob(f"*{_REBUILD_SUFFIX}"))
    return frozenset().union(*(one.registered.get(registry, ()) for one in (*releases().values(), *rebuilds)))


def write_rebuild(folder: Path, names: Inventory) -> None:
    """Keeps only what a rebuild registers, since its Python names are those of its release."""
    with replacing(folder / f"{names.id}{_REBUILD_SUFFIX}") as stream:
        stream.write(pack(replace(names, entries={}, uses={})))


def read_folder(folder: Path) -> list[Inventory]:
    """Each file holds what changed since the release before, so a new release adds one small file."""
    inventories: list[Inventory] = []
    for path in sorted(folder.glob(f"*{_SUFFIX}"), key=lambda path: Version(path.name.removesuffix(_SUFFIX))):
        inventories.append(unpack(path.read_bytes(), inventories[-1] if inventories else None))
    return inventories


def write_folder(folder: Path, inventories: Iterable[Inventory]) -> None:
    ordered = sorted(inventories, key=lambda names: Version(names.id))
    packed = [pack(names, base) for names, base in zip(ordered, [None, *ordered], strict=False)]
    for names, data in zip(ordered, packed, strict=True):
        with replacing(folder / f"{names.id}{_SUFFIX}") as stream:
            stream.write(data)


def having(name: str) -> list[str]:
    return [release for release, names in releases().items() if names.has(name)]


def ever_existed(name: str) -> bool | None:
    """Whether any release had the name, or None where the inventories cannot know."""
    answers = {names.has(name) for names in releases().values()}
    return True if True in answers else None if None in answers else False


@cache
def place_of(build: Inventory) -> int:
    """Returns the index of the release that a build resembles most, since a fork's version may say little."""
    order = list(releases().values())
    if build in order:
        return order.index(build)
    return order.index(min(order, key=lambda release: len(release.entries.keys() ^ build.entries.keys())))


def by_nearness(build: Inventory) -> list[Inventory]:
    """Lists the releases up to the build, newest first, and then those after it."""
    order, place = list(releases().values()), place_of(build)
    return order[place::-1] + order[place + 1 :]


def span(ids: Iterable[str]) -> str:
    """Names releases in runs, such as "0.7 to 0.19, 0.21"."""
    runs: list[list[str]] = [[]]
    wanted = set(ids)
    for release in releases():
        if release in wanted:
            runs[-1].append(release)
        elif runs[-1]:
            runs.append([])
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs if run)
