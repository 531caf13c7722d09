"""Finds what tvm-matrix has put on this machine. The cache folder and the engine may hold others' things."""

import platform
import re
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import psutil
from filelock import FileLock, Timeout

from tvm_matrix.environments.containers.container import NAME_PREFIX, owner
from tvm_matrix.environments.containers.engine import (
    BUILD_LABEL,
    OWNER_LABEL,
    TAG_LABEL,
    Engine,
    Image,
    failing_as,
)
from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder, size_on_disk
from tvm_matrix.store import weights
from tvm_matrix.temporary import abandoned_folders

Kind: TypeAlias = Literal[
    "containers",
    "images",
    "environments",
    "downloads",
    "observations",
    "leftovers",
    "locks",
    "names",
    "simulator",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
# What could not be made again as it was is removed only when its kind is named.
KEPT_KINDS: tuple[Kind, ...] = ("locks", "names", "simulator")

_INSTALL = {
    "environments": re.compile(r"(?P<build>.+)-[0-9a-f]{12}"),
    "pythons": re.compile(r"3\.\d+|conda-[0-9a-f]{12}"),
}
# The other folders of the cache, each with its kind and a pattern for what we write in it.
_FOLDERS: dict[str, tuple[Kind, str]] = {
    "conda": ("downloads", r"files|index|unpacked"),
    "models": ("downloads", r"[0-9a-f]{32,64}"),
    "logs": ("downloads", r".+-[0-9a-f]{12}\.log"),
    "bisections": ("downloads", r"[0-9a-f]{12}"),
    "verdicts": ("observations", r"[0-9a-f]{32}\.[0-9a-f]{32}\.[0-9a-f]{8}\.sqlite"),
    "staging": ("leftovers", r"[0-9a-f]{32}"),  # as earlier versions named these
    "locks": ("locks", r".+-[0-9a-f]{12}\.txt|python-[\d.]+\.txt|.+\.version"),
    "names": ("names", r"[0-9a-f]{32}\.json\.zst"),
    "simulator": ("simulator", r"[0-9a-f]{16}(\.lock)?"),
}
# A draft of `files.replacing` that is this many seconds old belongs to a process that was killed.
_ABANDONED_AFTER = 3600


@dataclass(frozen=True)
class Item:
    kind: Kind
    name: str
    size: int
    # Raises Broken or OSError if the item must stay.
    remove: Callable[[], None]
    build: str | None = None


def on_engine(engine: Engine) -> list[Item]:
    """Lists our images and abandoned containers, in an order in which they can be removed."""
    with failing_as("Could not list containers and images"):
        containers = engine.api.containers(all=True, filters={"label": OWNER_LABEL})
        images = engine.api.images(filters={"label": TAG_LABEL})
        items = [
            Item("containers", found["Names"][0][1:], 0, partial(_remove_container, engine, found["Id"]))
            for found in containers
            if found["Names"][0].startswith(f"/{NAME_PREFIX}") and _is_abandoned(found)
        ]
        for found in sorted(images, key=lambda found: -found["Created"]):
            labels = found["Labels"]
            items += [
                Item("images", name, found["Size"], partial(engine.remove, name), labels.get(BUILD_LABEL))
                for name in found["RepoTags"] or ()
                if Image(name, found["Id"], labels).is_ours
            ]
    return items


def _is_abandoned(container: dict[str, Any]) -> bool:
    labels = container["Labels"]
    host, pid, _ = ["", "", "", *labels[OWNER_LABEL].split()][-3:]
    if host != platform.node():
        return bool(container["State"] != "running")
    try:
        return bool(owner(psutil.Process(int(pid))) != labels[OWNER_LABEL])
    except (psutil.Error, ValueError):
        return True


def _remove_container(engine: Engine, container: str) -> None:
    with failing_as("The engine refused"):
        engine.api.remove_container(container, force=True, v=True)


def in_cache() -> Iterator[Item]:
    root = cache_folder()
    for folder, pattern in _INSTALL.items():
        names = {re.sub(r"~[0-9a-f]{6}$", "", path.name) for path in root.glob(f"{folder}/*~*")}
        for found in filter(None, map(pattern.fullmatch, sorted(names))):
            link = root / folder / found[0]
            size = sum(map(size_on_disk, _copies(link)))
            remove = partial(_remove_install, link)
            yield Item("environments", f"{folder}/{link.name}", size, remove, found.groupdict().get("build"))
    for folder, (kind, text) in _FOLDERS.items():
        paths = [path for path in root.glob(f"{folder}/*") if re.fullmatch(text, path.name)]
        yield from _item(kind, folder, paths)
    for store in sorted(root.glob("*/")):
        # This is the layout of tvm_matrix.store.cache.
        paths = [path for path in store.glob("??/*") if re.fullmatch("[0-9a-f]{32}", path.name)]
        paths = [path for path in paths if path.name.startswith(path.parent.name)]
        yield from _item("observations", store.name, paths)
    yield from _item("leftovers", "staging", abandoned_folders(root / "staging"))
    yield from _item("leftovers", "weights", weights.unused())
    yield from _item("leftovers", "unfinished files", _abandoned_drafts(root))
    yield from _item("leftovers", "temporary folders", abandoned_folders())


def _item(kind: Kind, name: str, paths: list[Path]) -> Iterator[Item]:
    if paths:
        yield Item(kind, name, sum(map(size_on_disk, paths)), partial(_remove_all, paths))


def _abandoned_drafts(root: Path) -> list[Path]:
    drafts = (path for depth in ("*", "*/??") for path in root.glob(f"{depth}/.*.{'[0-9a-f]' * 8}.part"))
    return [path for path in drafts if time.time() - path.lstat().st_mtime > _ABANDONED_AFTER]


def _copies(link: Path) -> list[Path]:
    return [path for path in link.parent.iterdir() if path.name.startswith(f"{link.name}~")]


def _remove_install(link: Path) -> None:
    for process in psutil.process_iter(["cmdline", "exe"]):
        programs = [*(process.info["cmdline"] or ())[:1], process.info["exe"] or ""]
        if any(program.startswith(f"{link.parent.resolve() / link.name}~") for program in programs):
            raise Broken(f"Process {process.pid} is using it.")
    try:
        with FileLock(f"{link}.lock", timeout=0):
            # The link goes first, so that a half-removed install is never taken for a whole one.
            link.unlink(missing_ok=True)
            _remove_all(_copies(link))
    except Timeout:
        raise Broken("It is being installed.") from None


def _require_unlocked(lock: Path) -> None:
    try:
        with FileLock(lock, timeout=0):
            pass
    except Timeout:
        raise Broken("Another command is using it.") from None


def _remove_all(paths: list[Path]) -> None:
    for path in paths:
        if (path / "lock").exists():
            _require_unlocked(path / "lock")
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
