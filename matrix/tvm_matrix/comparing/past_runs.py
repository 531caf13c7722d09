"""This module keeps the counts of each published run, and picks the releases that get notes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from packaging.version import InvalidVersion, Version
from pydantic import Field, NonNegativeInt, ValidationError

from tvm_matrix.comparing.sides import is_third_party
from tvm_matrix.errors import BadInput
from tvm_matrix.model import (
    BUILD_ID_PATTERN,
    TARGET_INFO,
    VERDICTS,
    BuildInfo,
    Frontend,
    Frozen,
    Outcome,
    Target,
)
from tvm_matrix.store.verdicts import Verdicts
from tvm_matrix.typed_toml import read_text


class Column(Frozen):
    build: str
    frontend: Frontend
    target: Target
    third_party: bool = False
    outcomes: dict[Outcome, NonNegativeInt]

    @property
    def key(self) -> tuple[str, Frontend, Target]:
        return f"{self.build}*" if self.third_party else self.build, self.frontend, self.target

    @property
    def passes(self) -> int:
        return self.outcomes.get("pass", 0)

    @property
    def judged(self) -> int:
        """Without a card only refusals reach a verdict, and those give no pass rate."""
        if TARGET_INFO[self.target].uses_card and self.outcomes.get("compiled"):
            return 0
        return sum(self.outcomes.get(outcome, 0) for outcome in VERDICTS)


class Run(Frozen):
    # Also the name of its folder.
    name: Annotated[str, Field(pattern=BUILD_ID_PATTERN)]
    columns: tuple[Column, ...]
    gate: str | None = None

    def total(self, outcome: Outcome) -> int:
        return sum(column.outcomes.get(outcome, 0) for column in self.columns)

    def column(self, key: tuple[str, Frontend, Target]) -> Column | None:
        return next((column for column in self.columns if column.key == key), None)

    @property
    def third_party(self) -> bool:
        return any(column.third_party for column in self.columns)


class _History(Frozen):
    format: Literal[1]
    runs: tuple[Run, ...]


def columns_of(verdicts: Verdicts) -> tuple[Column, ...]:
    """Returns the columns in the order of the builds, without frontends that a build lacks."""
    return tuple(
        Column(**key._asdict(), third_party=is_third_party(verdicts.builds[key.build]), outcomes=counts)
        for key, counts in verdicts.counts.items()
        if set(counts) != {"n/a"}
    )


def read_history(path: Path) -> tuple[Run, ...]:
    """Returns the runs, newest first."""
    if not path.exists():
        return ()
    try:
        return _History.model_validate_json(read_text(path)).runs
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BadInput(f"{path} is damaged, or from a newer tvm-matrix: {place}: {first['msg']}") from error


def history_text(runs: Sequence[Run]) -> str:
    return _History(format=1, runs=tuple(runs)).model_dump_json(exclude_defaults=True) + "\n"


def release_pairs(builds: Sequence[BuildInfo]) -> Iterator[tuple[str, str]]:
    """Pairs each of upstream's releases and candidates that ran with the last final release before it."""
    versions = {}
    for build in builds:
        with suppress(InvalidVersion):
            if build.status == "ready" and build.version and not is_third_party(build):
                versions[Version(build.id)] = build.id
    previous = None
    for version in sorted(versions):
        if previous:
            yield previous, versions[version]
        if not version.is_prerelease:
            previous = versions[version]
