"""Reads the catalog of builds, and orders builds by release."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias, get_args

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, BeforeValidator, model_validator

from tvm_matrix.model import BuildId, BuildInfo, Caveat, Frontend
from tvm_matrix.typed_toml import Table, read_table

CATALOG_FILE = Path(__file__).with_name("builds.toml")
OFFICIAL_PACKAGE = "apache-tvm"

Source: TypeAlias = Literal["install", "image", "dockerfile", "conda", "wheels"]
_SOURCES: tuple[Source, ...] = get_args(Source)
# Releases whose tag is not vX.Y.0.
_PATCH_RELEASES = {"0.11": "0.11.1"}
_IMAGE = re.compile(
    r"([A-Za-z0-9.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?", re.ASCII
)


def canonical_id(text: str) -> str:
    """v0.25, 0.25.0 and 0.25 are one id, as are v0.27.0.rc1 and 0.27rc1."""
    found = re.fullmatch(r"v?(\d+\.\d+)(\.\d+)?(?:[.-]?(rc|post)\.?(\d+)|(-[a-z]+))?", text.strip().lower())
    if not found:
        return text.strip()
    release, patch, stage, number, maker = found.groups("")
    if stage:
        return f"{release}{patch or '.0'}{'.post' if stage == 'post' else stage}{number}"
    return release + ("" if release + patch in (release, full_version(release)) else patch) + maker


def full_version(release: str) -> str:
    return _PATCH_RELEASES.get(release, f"{release}.0")


def release_named(text: str) -> str | None:
    """Returns the release that an id or a git tag such as 0.14-debug or v0.14.0.rc0 begins with."""
    found = re.match(r"v?(0\.\d+)(?!\d)", text)
    return found[1] if found else None


def check_image_name(text: str) -> str:
    if not _IMAGE.fullmatch(text):
        raise ValueError("not an image's name, such as team/tvm:0.14 or team/tvm@sha256:...")
    return text


def _check_release(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+", canonical_id(text)):
        raise ValueError(f"'{text}' is not a release such as \"0.14\"")
    return canonical_id(text)


def _check_date(value: object) -> str:
    if not re.fullmatch(r"\d{4}-\d\d(-\d\d)?", str(value)):
        raise ValueError(f"'{value}' is not a date such as 2024-04-13")
    return str(value)


def _check_python(text: str) -> str:
    if not re.fullmatch(r"3\.([7-9]|[1-9]\d)", text):
        raise ValueError(f"'{text}' is not a version from \"3.7\" on. For a path, use the key install")
    return text


def _check_requirement(text: str) -> str:
    try:
        Requirement(text)
    except InvalidRequirement:
        raise ValueError(f"'{text}' is not a requirement such as \"numpy<2\"") from None
    return text


def _check_wheel(text: str) -> str:
    return text if text.partition("#")[0].endswith(".whl") else _check_requirement(text)


ImageName: TypeAlias = Annotated[str, AfterValidator(check_image_name)]


class BuildTable(Table):
    release: Annotated[str, AfterValidator(_check_release)] | None = None
    date: Annotated[str, BeforeValidator(_check_date)] | None = None
    kind: Literal["official", "third-party", "user"] = "user"
    origin: str = ""
    frontends: tuple[Frontend, ...] = ()
    default: bool = False
    # False for a binary that is listed somewhere, but that nobody has yet seen run here.
    tested: bool = True
    commit: str | None = None
    optimisation: str | None = None
    patched: bool | None = None
    caveats: tuple[Caveat, ...] = ()

    python: Annotated[str, AfterValidator(_check_python)] = "3.11"
    requires: tuple[Annotated[str, AfterValidator(_check_requirement)], ...] = ()
    env: dict[str, str] = {}

    wheels: tuple[Annotated[str, AfterValidator(_check_wheel)], ...] = ()
    index: str | None = None
    find_links: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    image: ImageName | None = None
    dockerfile: Path | None = None
    ref: str | None = None
    context: Path | None = None
    build_args: dict[str, str] = {}
    # The command that starts Python in the user's image.
    interpreter: str | None = None
    # The interpreter of an existing install.
    install: Path | None = None

    @property
    def source(self) -> Source | None:
        return next((name for name in _SOURCES if getattr(self, name)), None)

    @property
    def needs_docker(self) -> bool:
        return self.source in ("image", "dockerfile")

    @property
    def is_locked(self) -> bool:
        """Whether the build is made of packages, which a lock pins."""
        return self.source in ("wheels", "conda")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [name for name in _SOURCES if getattr(self, name)]
        if len(given) > 1 and given != ["conda", "wheels"]:
            raise ValueError(f"a build has one source, but this has {' and '.join(given)}")
        if self.ref and given and not self.dockerfile:
            raise ValueError(f"a ref is for a Dockerfile, but this build has {given[0]}")
        return self


class Build(BuildTable):
    id: BuildId

    def info(self) -> BuildInfo:
        """Returns what is known of the build before it has run."""
        known = {"id", "release", "kind", "origin", "frontends", "caveats"}
        declared = {"commit", "optimisation", "patched"}
        return BuildInfo(**{name: getattr(self, name) for name in known | declared})

    def env_with(self, site_packages: str) -> dict[str, str]:
        return {name: value.replace("{site-packages}", site_packages) for name, value in self.env.items()}

    @property
    def how_to_get(self) -> str:
        """Says what to do about a build that cannot be had."""
        return (
            f'Set dockerfile = "PATH" in matrix.toml to a Dockerfile of yours that installs TVM at TVM_REF, '
            f"or attach an install with --tvm {self.id}=/path/to/python."
        )


class _CatalogFile(Table):
    builds: dict[BuildId, BuildTable]


@cache
def catalog() -> dict[str, Build]:
    """Returns the builds that ship with tvm-matrix, without those of the user's matrix.toml."""
    builds: list[Build] = []
    for name, table in read_table(CATALOG_FILE, _CatalogFile).builds.items():
        before = [build for build in builds if build.id == build.release]
        needs = {} if table.requires else {"python": before[-1].python, "requires": before[-1].requires}
        builds.append(Build(id=name, **{**dict(table), **needs}))
    return {build.id: build for build in sorted(builds, key=release_order)}


def nearest_release(release: str) -> Build:
    """Returns the catalog's entry for a release, or for the last one before it."""
    releases = [build for build in catalog().values() if build.id == build.release]
    return ([build for build in releases if Version(build.id) <= Version(release)] or releases[:1])[-1]


def version_of(build: BuildInfo) -> str | None:
    """The upstream release, such as 0.26, even where the results give only an id or a version."""
    found = (
        re.match(r"v?(\d{1,9}\.\d{1,9})", text or "") for text in (build.release, build.version, build.id)
    )
    return next((match[1] for match in found if match), None)


def release_order(build: Build | BuildInfo) -> tuple[Version, int, str]:
    """Sorts by release, unknown ones last. Its candidates come before a release, and other builds after."""
    name = build.release or (version_of(build) if isinstance(build, BuildInfo) else None)
    try:
        release = Version(name or "")
    except InvalidVersion:
        release = Version("1!0")
    candidate = re.fullmatch(r"[\d.]+rc\d+", build.id)
    return release, -1 if candidate else int(build.id != name), build.id
