"""Says where a case first failed or was fixed. Third-party builds have no say in it."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from tvm_matrix.model import FAILURES, VERDICTS, BuildInfo
from tvm_matrix.render.site.table import Look, Table
from tvm_matrix.render.site.words import CAVEAT, FLAKY, NEEDED, UNSPECIFIED

_TELLING = VERDICTS | {"compiled"}
_RELEASE = re.compile(r"(\d{1,6})\.(\d{1,6})")


class Event(NamedTuple):
    kind: Literal["fixed", "broke", "failing", "retried"]
    column: int
    text: str
    # The end of that text, for a change: "in 0.26", or "after 0.20, by 0.25".
    where: str = ""


class _Point(NamedTuple):
    column: int
    build: BuildInfo
    cell: Look


def histories(table: Table) -> list[list[Event]]:
    """Returns the events of each row, lane by lane and oldest first."""
    lanes = [
        [(place, build) for place in places if (build := table.columns[place].build).kind != "third-party"]
        for places in table.lanes.values()
    ]
    return [[event for lane in lanes for event in _events(row, lane)] for row in table.rows]


def _events(row: list[Look | None], lane: list[tuple[int, BuildInfo]]) -> list[Event]:
    points = [
        _Point(place, build, cell)
        for place, build in lane
        if (cell := row[place]) and cell.outcome in _TELLING and not cell.has(FLAKY | CAVEAT | UNSPECIFIED)
    ]
    if points and all(point.cell.outcome in FAILURES for point in points):
        first = points[0]
        text = f"fails since {first.build.id} or earlier" if points[1:] else f"fails on {first.build.id}"
        return [Event("failing", first.column, text)]
    return [event for old, new in pairwise(points) if (event := _change(old, new))]


def _change(old: _Point, new: _Point) -> Event | None:
    failed, fails = old.cell.outcome in FAILURES, new.cell.outcome in FAILURES
    if failed == fails:
        return None
    failure, other = (old.cell, new.cell) if failed else (new.cell, old.cell)
    if other.outcome == "pass":
        verb = "fixed" if failed else "first failed"
    elif failure.stage in ("import", "compile"):
        verb = "began to compile" if failed else "stopped compiling"
    else:
        # Code that was only compiled says nothing of a failure at run time.
        return None if failed else Event("failing", new.column, f"fails on {new.build.id}")
    where = f"in {new.build.id}"
    if not adjacent(old.build, new.build):
        where = f"after {old.build.id}, by {new.build.id}"
    if failed and other.has(NEEDED):
        # The failure may be from a run that made no retries.
        return Event("retried", new.column, f"passed on a retry in {new.build.id}")
    return Event("fixed" if failed else "broke", new.column, f"{verb} {where}", where)


def adjacent(old: BuildInfo, new: BuildInfo) -> bool:
    """Whether no release lies between the two."""
    before, after = (_RELEASE.match(build.release or build.version or build.id) for build in (old, new))
    return bool(before and after and before[1] == after[1] and 0 <= int(after[2]) - int(before[2]) <= 1)
