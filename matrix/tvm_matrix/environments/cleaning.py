"""Finds what tvm-matrix has put on this machine. The cache folder and the engine may hold others' things."""

import contextlib
import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import psutil
from filelock import FileLock, Timeout

from tvm_matrix.environments.containers.building import abandoned_staging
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
from tvm_matrix.files import cache_folder

Kind: TypeAlias = Literal["containers", "images", "environments", "downloads", "observations"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_INSTALL = {
    "environments": re.compile(r"(?P<build>.+)-[0-9a-f]{12}"),
    "pythons": re.compile(r"3\.\d+|conda-[0-9a-f]{12}"),
}
# Patterns for what we write below the cache folder.
_DOWNLOADS = {
    "conda": r"files|index|unpacked",
    "models": r"[0-9a-f]{32,64}",
    "logs": r".+-[0-9a-f]{12}\.log",
}


@dataclass(frozen=True)
class Item:
    kind: Kind
    name: str
    size: int
    # Raises Broken or OSError if the item must stay.
    remove: Callable[[], None]
    build: str | None = None


def on_engine(engine: Engine) -> list[Item]:
    """In an order in which they can be removed. Containers of a run that is still going are left out."""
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


def _is_abandoned(container: dict[str, object]) -> bool:
    labels = container["Labels"]
    assert isinstance(labels, dict)
    host, pid, _ = ["", "", "", *labels[OWNER_LABEL].split()][-3:]
    if host != platform.node():
        return container["State"] != "running"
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
            size = sum(map(_size, _copies(link)))
            remove = partial(_remove_install, link)
            yield Item("environments", f"{folder}/{link.name}", size, remove, found.groupdict().get("build"))
    for folder, text in _DOWNLOADS.items():
        paths = [path for path in root.glob(f"{folder}/*") if re.fullmatch(text, path.name)]
        if paths:
            yield Item("downloads", folder, sum(map(_size, paths)), partial(_remove_all, paths))
    if paths := abandoned_staging():
        yield Item("downloads", "staging", sum(map(_size, paths)), partial(_remove_all, paths))
    for store in sorted(root.glob("*/")):
        # The layout of tvm_matrix.store.cache.
        paths = [path for path in store.glob("??/*") if re.fullmatch("[0-9a-f]{32}", path.name)]
        paths = [path for path in paths if path.name.startswith(path.parent.name)]
        if paths:
            yield Item("observations", store.name, sum(map(_size, paths)), partial(_remove_all, paths))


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


def _remove_all(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _size(path: Path) -> int:
    total = 0
    for file in [path, *(Path(folder, name) for folder, _, names in os.walk(path) for name in names)]:
        with contextlib.suppress(OSError):
            total += file.lstat().st_size
    return total
