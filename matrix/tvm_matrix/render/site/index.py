"""Gathers the page's own index and one for each suite, with which scripts/data.js draws the matrix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.judge.messages import GRADES
from tvm_matrix.model import FAILURES, HOST_TARGET, OUTCOMES, STAGES, TARGET_INFO, VERDICTS, BuildInfo
from tvm_matrix.names.timeline import steps
from tvm_matrix.render.site import commands, words
from tvm_matrix.render.site.causes import cause_titles
from tvm_matrix.render.site.events import Event, adjacent
from tvm_matrix.render.site.figures import GRADED_SUITE, mean_grades
from tvm_matrix.render.site.scopes import POOLED, Scope
from tvm_matrix.render.site.summary import Summary
from tvm_matrix.render.site.table import Look, Table

_CASE_FIELDS = {"id", "suite", "title", "report", "tags", "operators", "invalid"}
_BUILD_FIELDS = {"id", "kind", "status", "detail", "optimisation", "measured", "recorded"}


def page_index(table: Table, summaries: Sequence[Summary]) -> dict[str, Any]:
    """Returns what the first screen needs besides its rows, so that its charts load no suite."""
    suites, listed = _suites(table)
    pooled = {row for scope, *_ in summaries if scope.id == POOLED for row in scope.rows}
    scopes = [
        {
            "id": scope.id,
            "label": scope.label,
            "suites": sorted({table.cases[row].suite for row in scope.rows}),
            "listed": len(listed.intersection(scope.rows)),
            "pooled": scope.rows[0] in pooled,
            "counts": [[score.counts[outcome] for outcome in OUTCOMES] for score in scores],
        }
        for scope, scores, *_ in summaries
    ]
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
        "scopes": scopes,
        "suites": [{"name": name, "listed": len(listed.intersection(rows))} for name, rows in suites.items()],
        "releases": list(steps()),
        "builds": [_build(build, table) for build in table.builds],
        "columns": _columns(table),
        "operators": list(dict.fromkeys(filter(None, (case.sole_operator for case in table.cases)))),
        "usedMarks": list({look.marks for row in table.rows for look in row if look}),
        "rows": len(table.rows),
        "rowsPerChunk": table.rows_per_chunk,
    }


def suite_indexes(
    table: Table, scopes: Sequence[Scope], events: list[list[Event]]
) -> Iterator[dict[str, Any]]:
    """Yields each suite's cases and cells. A cell is the number of its look, or 0 where there is none."""
    titles, scopes_of = cause_titles(table), defaultdict[int, list[str]](list)
    for scope in scopes:
        for row in scope.rows:
            scopes_of[row].append(scope.id)
    for rows in _suites(table)[0].values():
        looks = defaultdict[Look, int](count(1).__next__)
        yield {
            "cases": [
                table.cases[row].model_dump(include=_CASE_FIELDS)
                | {"row": row, "scopes": scopes_of[row], "events": events[row]}
                | {"operator": table.cases[row].sole_operator}
                for row in rows
            ],
            "cells": [looks[look] if look else 0 for row in rows for look in table.rows[row]],
            "looks": [(look.outcome, look.grade, look.marks, look.message, look.cause) for look in looks],
            "causeTitles": list({look.cause: titles[look.cause] for look in looks if look.cause}.items()),
        }


def _suites(table: Table) -> tuple[dict[str, list[int]], set[int]]:
    """Returns each suite's rows, in the page's order of suites, and the rows that it lists with no filter."""
    shown = [
        place
        for place, (_, build) in enumerate(table.columns)
        if not (table.is_shadowed(build) or _is_idle(table, place))
    ]
    listed = [row for row, looks in enumerate(table.rows) if any(looks[place] for place in shown)]
    suites = defaultdict(list, {table.cases[row].suite: list[int]() for row in listed})
    for row, case in enumerate(table.cases):
        suites[case.suite].append(row)
    return suites, set(listed)


def _is_idle(table: Table, place: int) -> bool:
    """Whether this is a third party's build that made no code for a device, which says nothing of TVM."""
    lane, build = table.columns[place]
    outcomes = (look.outcome for row in table.rows if (look := row[place]))
    return build.kind == "third-party" and lane.target != HOST_TARGET and set(outcomes) <= {"not-run", "n/a"}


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
    disputed = {place for _, *places in table.disagreements for place in places}
    firsts = {frontend: build.id for build in reversed(catalog().values()) for frontend in build.frontends}
    return [
        {
            **column.lane._asdict(),
            "lane": column.lane.label,
            "short": str(column.lane),
            "build": column.build.id,
            "command": commands.column_half(column),
            "executes": table.executes[place],
            "idle": _is_idle(table, place),
            "disputed": place in disputed,
            # No release lies between this column and upstream's before it.
            "follows": (column.lane, column.build.id) in following,
            "isFirst": firsts[column.lane.frontend] == column.build.id,
            "mean": mean and mean._asdict(),
        }
        for place, (column, mean) in enumerate(zip(table.columns, mean_grades(table), strict=True))
    ]
