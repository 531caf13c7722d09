"""Takes arguments as Python programs write them: a path as text, and one item in place of a list."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.options import RunOptions

Place: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Iterable[str] | None
Places: TypeAlias = Place | Iterable[Place] | None


class Options(TypedDict, total=False):
    """The options of `tvm-matrix run`. `keyword` is -k."""

    tvm: Names
    frontend: Names
    target: Names
    suite: Names
    keyword: Names
    cases: Places
    official_only: bool
    backend: str
    base_image: str | None
    jobs: int | None
    timeout: float | None
    memory: int
    cuda_arch: str
    shard: str | None
    no_cache: bool
    fresh: bool
    time: bool
    cpu: str
    threads: int


def run_options(options: Options) -> RunOptions:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option '{name}'. {suggest(name, Options.__annotations__)}")
    fields: dict[str, Any] = {**options, "cases": paths(options.get("cases"))}
    for name in ("tvm", "frontend", "target", "suite", "keyword"):
        fields[name] = names(name, fields.get(name))
    return RunOptions(**fields)


def names(argument: str, given: Names) -> list[str]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [text(argument, item) for item in items if item is not None]


def text(argument: str, given: object) -> str:
    if not isinstance(given, str):
        hint = " As a number, 0.20 is 0.2." if isinstance(given, int | float) else ""
        raise BadInput(f'{argument}: give text, as in "0.20", and not {given!r}.{hint}')
    return given


def paths(given: Places) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(item) for item in given or ()]


def path(given: Place | None) -> Path | None:
    return None if given is None else Path(given)
