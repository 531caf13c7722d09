"""This module reads `changes.toml`, the one table of the changes that the inventories alone do not show."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from tvm_matrix.names.shipped import releases

Rows: TypeAlias = dict[str, list[str]]


class Switch(NamedTuple):
    keyword: str
    words: list[str]


class Table(NamedTuple):
    """The file explains each section."""

    renamed: Rows
    fields: Rows
    successors: Rows
    keywords: Rows
    registered: Rows
    sources: Rows
    merged: Rows
    lost_fields: dict[str, str]
    shared_fields: dict[str, str]
    constructors: dict[str, str]
    classes: dict[str, str]
    annotations: dict[str, str]
    results: dict[str, str]
    expressions: dict[str, str]
    switches: dict[str, Switch]
    attributes: dict[str, dict[str, str]]


def names_in(expression: str) -> list[str]:
    return re.findall(r"\btvm(?:\.\w+)+", expression)


@cache
def table() -> Table:
    read: dict[str, Any] = tomllib.loads(Path(__file__).with_name("changes.toml").read_text("utf-8"))
    for section in ("renamed", "fields", "successors", "keywords", "registered", "sources"):
        read[section] = {old: [new] if isinstance(new, str) else new for old, new in read[section].items()}
    read["switches"] = {name: Switch(**row) for name, row in read["switches"].items()}
    return Table(**read)


@cache
def row_for(
    name: str, section: Literal["constructors", "classes", "annotations", "results", "expressions"]
) -> str | None:
    rows: dict[str, str] = getattr(table(), section)
    return next((new for old, new in rows.items() if is_same_object(name, old)), None)


def is_same_object(name: str, other: str) -> bool:
    """Whether the two names mean one object in some release, as `relax.Var` and `relax.expr.Var` do."""
    if name.rpartition(".")[2] != other.rpartition(".")[2]:
        return False
    homes = ((names.lookup(name).home, names.lookup(other).home) for names in releases().values())
    return name == other or any(one and one == two for one, two in homes)
