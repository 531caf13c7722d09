"""This module tells a change between two builds from a cell that varies, by rerunning both sides."""

from typing import Literal, NamedTuple

from tvm_matrix.comparing.changes import CLAIMS, Change, memory_limit, time_limit
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.reruns import Repeats, Reruns, rerun_side
from tvm_matrix.model import VERDICTS, Cell


class Stability(NamedTuple):
    state: Literal["stable", "varies", "unknown"]
    detail: str = ""


def confirm(comparison: Comparison, reruns: Reruns) -> Comparison:
    claims = comparison.of_kind(*CLAIMS)
    old, new = rerun_side(comparison, claims, "old", reruns), rerun_side(comparison, claims, "new", reruns)

    def settle(change: Change) -> Change:
        if change.kind not in CLAIMS:
            return change
        sides = zip(change.cells, (old, new), strict=True)
        return conclude(change, *(_stability(change, cell, found[cell.key]) for cell, found in sides))

    return comparison._replace(changes=tuple(map(settle, comparison.changes)))


def conclude(change: Change, old: Stability, new: Stability) -> Change:
    def details(state: str) -> str:
        if old == new:
            return f"Both sides: {old.detail}."
        named = (("Old side", old), ("New side", new))
        return " ".join(f"{name}: {finding.detail}." for name, finding in named if finding.state == state)

    if "varies" in (old.state, new.state):
        return change._replace(kind="flaky", detail=details("varies"))
    if "unknown" in (old.state, new.state):
        return change._replace(confirmation="unconfirmed", detail=details("unknown"))
    return change._replace(confirmation="confirmed")


def _stability(change: Change, cell: Cell, repeats: Repeats) -> Stability:
    if not repeats.cells:
        return Stability("unknown", repeats.obstacle)
    for again in repeats.cells:
        if again.outcome == cell.outcome:
            if change.kind.startswith("message") and again.grade != cell.grade:
                return Stability("varies", f"grade {cell.grade} was recorded, and a rerun gave {again.grade}")
            continue
        if again.outcome not in VERDICTS or cell.outcome not in VERDICTS:
            return Stability("unknown", f"a rerun here gave {again.outcome} for {cell.outcome}")
        for limit_of, unit in ((time_limit, "s"), (memory_limit, "MiB")):
            if limit := limit_of(again):
                detail = f"{cell.outcome} was recorded, and a rerun hit the limit of {limit:g} {unit}"
                # A limit that neither side hit is only our guess at the run's own.
                return Stability("varies" if any(map(limit_of, change.cells)) else "unknown", detail)
        return Stability("varies", f"{cell.outcome} was recorded, and a rerun gave {again.outcome}")
    return Stability("stable")
