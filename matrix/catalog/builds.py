"""The catalog of builds."""

from functools import cache
from pathlib import Path
from typing import Literal

from packaging.version import InvalidVersion, Version

from matrix.model import BuildId, BuildInfo, Caveat, Frontend
from matrix.typed_toml import Table, read_table

CATALOG_FILE = Path(__file__).with_name("builds.toml")


class BuildTable(Table):
    release: str | None = None
    kind: Literal["official", "third-party", "user"] = "user"
    origin: str = ""
    frontends: tuple[Frontend, ...] = ()
    default: bool = False
    python: str = "3.11"
    wheels: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    env: dict[str, str] = {}
    caveats: tuple[Caveat, ...] = ()
    # The interpreter of an existing install.
    install: Path | None = None


class Build(BuildTable):
    id: BuildId

    def info(self) -> BuildInfo:
        """What is known of the build before it has run."""
        known = {"id", "release", "kind", "origin", "frontends", "caveats"}
        return BuildInfo(**{name: getattr(self, name) for name in known})


class _CatalogFile(Table):
    builds: dict[BuildId, BuildTable]


@cache
def catalog() -> dict[str, Build]:
    tables = read_table(CATALOG_FILE, _CatalogFile).builds
    builds = [Build(id=name, **dict(table)) for name, table in tables.items()]
    return {build.id: build for build in sorted(builds, key=release_order)}


def release_order(build: Build | BuildInfo) -> tuple[Version, bool, str]:
    """Oldest release first, upstream's own before others' builds of it, and unknown releases last."""
    try:
        release = Version(build.release or "")
    except InvalidVersion:
        release = Version("1!0")
    return release, build.id != build.release, build.id
