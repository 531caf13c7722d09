"""Reads --tvm: ids, ranges, `all`, and NAME=/path/to/python."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from matrix.catalog.builds import Build, catalog, release_order
from matrix.errors import BadInput, suggest
from matrix.model import BUILD_ID_PATTERN


def select_builds(terms: Sequence[str], official_only: bool = False) -> list[Build]:
    """The builds that the terms name, oldest first. With no terms, the default set."""
    named = [build for term in terms for build in _expand(term)]
    chosen: dict[str, Build] = {}
    for build in named if terms else [build for build in catalog().values() if build.default]:
        earlier = chosen.get(build.id)
        if earlier and earlier.install and build.install and earlier.install != build.install:
            raise BadInput(f"--tvm: two installs are both named {build.id}")
        if not (earlier and earlier.install):
            chosen[build.id] = build
    builds = [build for build in chosen.values() if not (official_only and build.kind == "third-party")]
    if not builds:
        raise BadInput(f"--official-only leaves nothing: {', '.join(chosen)} came from third parties.")
    return sorted(builds, key=release_order)


def canonical_id(text: str) -> str:
    """v0.25, 0.25.0 and 0.25 are one id."""
    found = re.fullmatch(r"v?(\d+\.\d+)(?:\.0)?(-[a-z]+)?", text.strip().lower())
    return "".join(found.groups("")) if found else text.strip()


def _expand(term: str) -> list[Build]:
    if "=" in term:
        return [_attached(*term.split("=", 1))]
    if term.lower() == "all":
        return list(catalog().values())
    if ".." in term:
        return _range(term)
    if build := catalog().get(canonical_id(term)):
        return [build]
    raise BadInput(f"--tvm: unknown build '{term}'. {suggest(term, catalog())}")


def _range(term: str) -> list[Build]:
    try:
        low, high = (Version(canonical_id(end).partition("-")[0]) for end in term.split("..", 1))
    except InvalidVersion:
        raise BadInput(f"--tvm: '{term}' is not a range such as 0.19..0.27") from None
    builds = [build for build in catalog().values() if low <= release_order(build)[0] <= high]
    if not builds:
        raise BadInput(f"--tvm: no build lies in {term}. The older release comes first, as in 0.19..0.27.")
    return builds


def _attached(written: str, path: str) -> Build:
    name = canonical_id(written)
    if not re.fullmatch(BUILD_ID_PATTERN, name):
        raise BadInput(f"--tvm: '{written}' cannot name a build. Use letters, digits and . _ + -")
    # Not resolved, because a virtual environment's python is a link that must be called by its own name.
    python = Path(path).expanduser().absolute()
    if python.is_dir() or not os.access(python, os.X_OK):
        problem = "is not a program" if python.exists() else "does not exist"
        raise BadInput(f"--tvm {name}: {python} {problem}. Give the Python that can import your TVM.")
    return Build(id=name, origin="an attached install", install=python)
