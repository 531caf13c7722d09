"""A waiver marks a regression that someone has decided to live with."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from tvm_matrix.catalog.builds import canonical_id, version_of
from tvm_matrix.comparing.changes import Change
from tvm_matrix.model import BUILD_ID_PATTERN, BuildInfo, Frontend, Target
from tvm_matrix.typed_toml import Table, read_table

WAIVERS_FILE = "waivers.toml"
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _release(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"v?(\d{1,9})\.(\d{1,9})(?:\.\d+)?", text.strip().lower())
    if not found:
        raise ValueError(f"'{text.strip()}' is not a release such as 0.26")
    return int(found[1]), int(found[2])


def _bounds(term: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    low, _, high = term.partition("..")
    first, last = _release(low), _release(high) if high.strip() else (10**9,)
    if first > last:
        raise ValueError(f"'{term}' is empty. The older release comes first, as in 0.25..0.27")
    return first, last


def _includes(term: str, build: BuildInfo) -> bool:
    version = version_of(build)
    if ".." not in term:
        return canonical_id(term) in (build.id, version)
    first, last = _bounds(term)
    return version is not None and first <= _release(version) <= last


def _terms(versions: str) -> list[str]:
    return [term.strip() for term in versions.split(",")]


def _check_versions(versions: str) -> str:
    for term in _terms(versions):
        if ".." in term:
            _bounds(term)
        elif not re.fullmatch(BUILD_ID_PATTERN, term):
            raise ValueError(f"'{term}' is neither a build's id nor a range such as 0.25..0.27")
    return versions


def _check_link(link: str) -> str:
    if not re.fullmatch(r"https?://\S+", link, re.IGNORECASE):
        raise ValueError("should be an address that starts with https://")
    return link


class Waiver(Table):
    case: _Text
    versions: Annotated[_Text, AfterValidator(_check_versions)]
    reason: _Text
    link: Annotated[_Text, AfterValidator(_check_link)]
    frontend: Frontend | None = None
    target: Target | None = None
    outcome: Literal["wrong", "error", "unsupported", "crash", "timeout", "n/a"] | None = None

    def covers(self, change: Change, build: BuildInfo) -> bool:
        cell = change.cells[1]
        return (
            (cell.case == self.case or fnmatchcase(cell.case.casefold(), self.case.casefold()))
            and self.frontend in (None, cell.frontend)
            and self.target in (None, cell.target)
            and self.outcome in (None, cell.outcome)
            and any(_includes(term, build) for term in _terms(self.versions))
        )


class _WaiverFile(Table):
    waiver: tuple[Waiver, ...] = ()


def read_waivers(path: Path) -> tuple[Waiver, ...]:
    return read_table(path, _WaiverFile).waiver
