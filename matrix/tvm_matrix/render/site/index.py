"""What the page needs at once to draw and filter the matrix. scripts/data.js reads it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.comparing.causes import sole_operator
from tvm_matrix.judge.messages import GRADES
from tvm_matrix.model import (
    FAILURES,
    HOST_TARGET,
    OUTCOMES,
    STAGES,
    TARGET_INFO,
    VERDICTS,
    BuildInfo,
    CaseInfo,
    Cell,
)
from tvm_matrix.names.timeline import steps
from tvm_matrix.render.site import commands, words
from tvm_matrix.render.site.causes import cause_of, cause_titles
from tvm_matrix.render.site.details import rows_per_chunk
from tvm_matrix.render.site.events import Event, adjacent
from tvm_matrix.render.site.figures import GRADED_SUITE, mean_grades
from tvm_matrix.render.site.scopes import Scope
from tvm_matrix.render.site.table import Table

_OUTCOME_CODES = {outcome: chr(ord("a") + place) for place, outcome in enumerate(OUTCOMES)}
_CASE_FIELDS = {"id", "suite", "title", "report", "tags", "operators", "invalid"}
_BUILD_FIELDS = {"id", "kind", "status", "detail", "optimisation", "measured", "recorded"}


def page_index(table: Table, scopes: Sequence[Scope], events: Sequence[list[Event]]) -> dict[str, Any]:
    scopes_of: defaultdict[int, list[str]] = defaultdict(list)
    for scope in scopes:
        for row in scope.rows:
            scopes_of[row].append(scope.id)
    return {
        "outcomes": [
            {**words.SIGNS[outcome]._asdict(), "fails": outcome in FAILURES, "verdict": outcome in VERDICTS}
            for outcome in OUTCOMES
        ],
        "marks": [mark._asdict() for mark in words.MARKS],
        "grades": GRADES,
        "gradedSuite": GRADED_SUITE,
        "stages": STAGES,
        "targets": {name: info._asdict() for name, info in TARGET_INFO.items()},
        "host": HOST_TARGET,
        "scopes": [(scope.id, scope.label) for scope in scopes],
        "releases": list(steps()),
        "builds": [_build(build, table) for build in table.builds],
        "columns": _columns(table),
        "cases": [_case(case, scopes_of[row], events[row]) for row, case in enumerate(table.cases)],
        "rowsPerChunk": rows_per_chunk(table),
        **_cells(table),
    }


def _build(build: BuildInfo, table: Table) -> dict[str, Any]:
    known = catalog().get(build.id)
    return {
        **build.model_dump(include=_BUILD_FIELDS),
        "release": known.release if known else build.release,
        "date": known.date if known else None,
        "tags": [tag for tag in words.build_tags(build) if tag != "recorded"],
        "shadowed": table.is_shadowed(build),
        "binary": commands.binary_of(build),
    }


def _columns(table: Table) -> list[dict[str, Any]]:
    upstream = [column for column in table.columns if column.build.kind != "third-party"]
    following = {
        (new.lane, new.build.id)
        for old, new in pairwise(upstream)
        if old.lane == new.lane and adjacent(old.build, new.build)
    }
    firsts = {frontend: build.id for build in reversed(catalog().values()) for frontend in build.frontends}
    return [
        {
            **column.lane._asdict(),
            "lane": column.lane.label,
            "short": str(column.lane),
            "build": column.build.id,
            "command": commands.column_half(column),
            "executes": table.executes(place),
            # No release lies between this column and upstream's before it.
            "follows": (column.lane, column.build.id) in following,
            "isFirst": firsts[column.lane.frontend] == column.build.id,
            "mean": mean and mean._asdict(),
        }
        for place, (column, mean) in enumerate(zip(table.columns, mean_grades(table), strict=True))
    ]


def _case(case: CaseInfo, scopes: list[str], events: list[Event]) -> dict[str, Any]:
    fields = case.model_dump(include=_CASE_FIELDS)
    return {**fields, "operator": sole_operator(case), "scopes": scopes, "events": events}


def _cells(table: Table) -> dict[str, Any]:
    """One character or number a cell, row by row. Each message and cause is stored once."""
    cells = [cell for row in table.rows for cell in row]
    messages: defaultdict[str, int] = defaultdict(count().__next__)
    causes: defaultdict[str, int] = defaultdict(count().__next__)
    cause_names = [cause_of(cell) if cell else "" for cell in cells]
    failures: defaultdict[str, dict[str, Cell]] = defaultdict(dict)
    for cause, cell in zip(cause_names, cells, strict=True):
        if cause and cell:
            failures[cause][cell.case] = cell
    titles = cause_titles(failures, {case.id: case for case in table.cases})
    return {
        "cells": {
            "outcome": "".join(_OUTCOME_CODES[cell.outcome] if cell else "." for cell in cells),
            "grade": "".join("." if not cell or cell.grade is None else str(cell.grade) for cell in cells),
            "marks": _marks(table, cells),
            "message": [messages[cell.message if cell else ""] for cell in cells],
            "cause": [causes[cause] for cause in cause_names],
        },
        "messages": list(messages),
        "causes": list(causes),
        "causeTitles": [titles.get(cause) for cause in causes],
    }


def _marks(table: Table, cells: list[Cell | None]) -> list[int]:
    marks = [words.marks(cell) if cell else 0 for cell in cells]
    for row, columns in table.disagreements():
        for column in columns:
            marks[row * len(table.columns) + column] |= words.DISAGREEMENT
    return marks
