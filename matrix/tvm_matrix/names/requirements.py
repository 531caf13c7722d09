"""This module reads which Python and which packages each release asks for."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class RequirementChange(NamedTuple):
    """Each value is a specifier such as ">=3.9", "" for any version, or None where none is asked for."""

    package: str
    before: str | None
    after: str | None


@cache
def requirements() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for release, row in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items():
        current = found[release] = {name: spec for name, spec in (current | row).items() if spec is not False}
    return found


def requirements_between(old: str, new: str) -> list[RequirementChange]:
    """Returns the changes, that of Python first. There are none unless both are upstream's releases."""
    before, after = requirements().get(old), requirements().get(new)
    if before is None or after is None:
        return []
    packages = sorted(before | after, key=lambda name: (name != "python", name))
    rows = (RequirementChange(name, before.get(name), after.get(name)) for name in packages)
    return [row for row in rows if row.before != row.after]
