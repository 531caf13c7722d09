"""Reads --tvm: ids, ranges, `all`, official version numbers, and NAME=/path/to/python."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from tvm_matrix.catalog.builds import (
    OFFICIAL_PACKAGE,
    Build,
    BuildTable,
    canonical_id,
    catalog,
    check_image_name,
    full_version,
    nearest_release,
    release_named,
    release_order,
)
from tvm_matrix.catalog.config import Config, config_path, read_config
from tvm_matrix.catalog.index import newest_official, official_versions, redact
from tvm_matrix.errors import BadInput, Broken, suggest
from tvm_matrix.files import cache_folder, write_text
from tvm_matrix.model import BUILD_ID_PATTERN

# Begins the right-hand side of NAME=... for an image, and the location of a build that ran in one.
IMAGE_SCHEME = "docker://"
# Enough for any release to import, for a ref whose release is not known.
_ANY_RELEASE_REQUIRES = (
    *("numpy", "onnx", "scipy", "attrs", "decorator", "psutil", "tornado", "cloudpickle"),
    *("ml-dtypes", "packaging", "typing-extensions", "pytest"),
)


def select_builds(terms: Sequence[str], official_only: bool = False) -> list[Build]:
    """Returns the builds that the terms name, oldest first, or with no terms the default set."""
    known = known_builds()
    named = [build for term in terms for build in _expand(term, known)]
    chosen: dict[str, Build] = {}
    for build in named if terms else [build for build in known.values() if build.default]:
        earlier = chosen.setdefault(build.id, build)
        # What the command line attaches takes the place of the known build with that id.
        if earlier is known.get(build.id):
            chosen[build.id] = build
        elif build is not known.get(build.id) and build != earlier:
            raise BadInput(f"--tvm: two installs are both named {build.id}")
    if not chosen:
        raise BadInput(f"{config_path()} leaves no default build. Name some with --tvm.")
    builds = [build for build in chosen.values() if not (official_only and build.kind == "third-party")]
    if not builds:
        raise BadInput(f"--official-only leaves nothing: {', '.join(chosen)} came from third parties.")
    for build in builds:
        _check_paths(build, f"{config_path()}: {build.id}")
    return sorted(builds, key=release_order)


def known_builds() -> dict[str, Build]:
    """Returns the catalog, as the user's matrix.toml changes and extends it."""
    config = read_config()
    builds = dict(catalog())
    if config.dockerfile:
        for build in catalog().values():
            if build.id == build.release and not (build.source and build.tested):
                builds[build.id] = _declared(build.id, BuildTable(dockerfile=config.dockerfile), config)
    for name, table in config.builds.items():
        if table.source or table.ref:
            builds[name] = _declared(name, table, config)
        elif name in builds:
            builds[name] = builds[name].model_copy(update=_given(table))
        else:
            raise BadInput(
                f"{config_path()}: the build {name} needs a source: wheels, conda, image, dockerfile, ref "
                "or install."
            )
    return {build.id: build for build in sorted(builds.values(), key=release_order)}


def build_at_ref(ref: str, id: str, dockerfile: Path | None = None, release: str | None = None) -> Build:
    """Declares a build of the user's Dockerfile at a git ref. `release` picks the run-time packages."""
    if not re.fullmatch(BUILD_ID_PATTERN, id):
        raise BadInput(f"'{id}' cannot name a build. Use letters, digits and . _ + -")
    table = BuildTable(ref=ref, dockerfile=dockerfile.absolute() if dockerfile else None)
    build = _declared(id, table.model_copy(update={"release": release_named(release or "")}), read_config())
    _check_paths(build, id)
    return build


def official_on_index() -> dict[str, str]:
    """Maps each official version and candidate on the index, oldest first, to the id that runs it.

    A final version and its post-releases share an id. Raises Broken if the index does not answer.
    """
    return {version: canonical_id(re.sub(r"\.post\d+$", "", version)) for version in official_versions()}


def _given(table: BuildTable) -> dict[str, Any]:
    return {name: value for name in table.model_fields_set if (value := getattr(table, name)) is not None}


def _declared(name: str, table: BuildTable, config: Config) -> Build:
    """Completes a build that has a source of its own from the catalog's entry for its release."""
    release = table.release or release_named(name) or release_named(table.ref or "")
    fields: dict[str, Any] = {"release": release, "requires": ("onnx",)}
    if release:
        like = nearest_release(release)
        fields |= {"python": like.python, "requires": like.requires}
        if like.id == release:
            fields |= {"date": like.date, "frontends": like.frontends}
    if name in catalog():
        fields["default"] = catalog()[name].default
    if table.source in ("image", "install"):
        fields["requires"] = ()
    if table.source in ("dockerfile", None):
        fields |= _through_dockerfile(name, table, config, release)
    fields |= _given(table)
    if fields.get("dockerfile"):
        fields["build_args"] = config.build_args | table.build_args
    build = Build(id=name, **fields)
    return build.model_copy(update={"origin": build.origin or redact(_origin(build))})


def _through_dockerfile(name: str, table: BuildTable, config: Config, release: str | None) -> dict[str, Any]:
    dockerfile = table.dockerfile or config.dockerfile
    if not dockerfile:
        raise BadInput(f'{config_path()}: {name} needs your Dockerfile. Set dockerfile = "PATH" there.')
    if not (table.ref or release):
        raise BadInput(f"{config_path()}: the build {name} needs a ref, the git tag or commit to build.")
    fields: dict[str, Any] = {"dockerfile": dockerfile}
    fields["context"] = (config.context if dockerfile == config.dockerfile else None) or dockerfile.parent
    fields["ref"] = table.ref or f"v{full_version(release or '')}"
    if re.fullmatch(r"[0-9a-f]{7,40}", fields["ref"]):
        fields["commit"] = fields["ref"]
    if table.ref:
        # A commit on the way to a release may lack a frontend that the release has.
        fields["frontends"] = ()
    if not release:
        fields["requires"] = _ANY_RELEASE_REQUIRES
    elif (like := nearest_release(release)).wheels and like.tested:
        # The catalog leaves this to the official wheel, which the Dockerfile may not use.
        fields["requires"] = (*like.requires, "apache-tvm-ffi")
    return fields


def _origin(build: Build) -> str:
    if build.dockerfile:
        return f"{build.dockerfile.name} at {build.ref}"
    if build.image:
        return f"the image {build.image}"
    packages = [*build.conda, *(wheel.rpartition("/")[2] for wheel in build.wheels)]
    return ", ".join(packages) or "an attached install"


def _check_paths(build: Build, place: str) -> None:
    python = build.install
    if python and (python.is_dir() or not os.access(python, os.X_OK)):
        problem = "is not a program" if python.exists() else "does not exist"
        raise BadInput(f"{place}: {python} {problem}. Give the Python that can import your TVM.")
    local = [Path(text) for text in (*build.wheels, *build.find_links) if os.path.isabs(text)]
    for path in filter(None, (build.dockerfile, build.context, *local)):
        if not path.exists():
            raise BadInput(f"{place}: {path} does not exist.")
    if build.dockerfile and build.dockerfile.is_dir():
        raise BadInput(f"{place}: {build.dockerfile} is a folder. Name the Dockerfile in it.")


def _expand(term: str, known: dict[str, Build]) -> list[Build]:
    if "=" in term:
        return [_attached(*term.split("=", 1))]
    if term.lower() == "all":
        return list(known.values())
    if ".." in term:
        return _range(term, known)
    name = canonical_id(term)
    if build := known.get(name) or _official(name, known):
        return [build]
    raise BadInput(f"--tvm: unknown build '{term}'. {suggest(term, known)}")


def _range(term: str, known: dict[str, Build]) -> list[Build]:
    try:
        low, high = (Version(canonical_id(end).partition("-")[0]) for end in term.split("..", 1))
    except InvalidVersion:
        raise BadInput(f"--tvm: '{term}' is not a range such as 0.19..0.27") from None
    builds = [build for build in known.values() if low <= release_order(build)[0] <= high]
    if not builds:
        raise BadInput(f"--tvm: no build lies in {term}. The older release comes first, as in 0.19..0.27.")
    return builds


def _official(name: str, known: dict[str, Build]) -> Build | None:
    """Returns an official version that the catalog does not list, if the index has it."""
    found = re.fullmatch(r"(\d+\.\d+)(\.\d+)?(rc\d+|\.post\d+)?", name)
    if not found or Version(found[1]) < Version(nearest_release("0").id):
        return None
    release = found[1]
    if release in known and known[release].wheels == (f"{OFFICIAL_PACKAGE}=={name}",):
        return known[release]
    version = _version_on_index(name, exact=bool(found[3]))
    if version is None:
        return None
    table = BuildTable(
        release=release,
        kind="official",
        origin=f"{OFFICIAL_PACKAGE} {version}, the official wheel",
        wheels=(f"{OFFICIAL_PACKAGE}=={version}",),
    )
    return _declared(name, table, read_config()).model_copy(update={"date": None, "tested": False})


def _version_on_index(name: str, exact: bool) -> str | None:
    remembered = cache_folder() / "locks" / f"{name}.version"
    with contextlib.suppress(OSError, ValueError):
        return str(Version(remembered.read_text()))
    whole = name if name.count(".") > 1 else f"{name}.0"
    try:
        version = newest_official(f"=={whole}" if exact else f"=={whole}.*", candidates=exact)
    except Broken:
        # Installing meets the same problem, and reports it in the build's column.
        return whole
    if version:
        with contextlib.suppress(OSError):
            write_text(remembered, version)
    return version


def _attached(written: str, place: str) -> Build:
    name = canonical_id(written)
    if not re.fullmatch(BUILD_ID_PATTERN, name):
        raise BadInput(f"--tvm: '{written}' cannot name a build. Use letters, digits and . _ + -")
    release = name if re.fullmatch(r"\d+\.\d+", name) else None
    if place.startswith(IMAGE_SCHEME):
        try:
            image = check_image_name(place.removeprefix(IMAGE_SCHEME))
        except ValueError as error:
            raise BadInput(f"--tvm {name}: {error}") from None
        return Build(id=name, release=release, origin=f"the image {image}", image=image)
    # Not resolved, because a virtual environment's python is a link that must be called by its own name.
    python = Path(os.path.expanduser(place)).absolute()
    build = Build(id=name, release=release, origin="an attached install", install=python)
    _check_paths(build, f"--tvm {name}")
    return build
