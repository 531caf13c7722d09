"""This module finds where a failure began or ended in a row of builds, trying few of them."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from tvm_matrix.catalog.builds import catalog, release_order
from tvm_matrix.model import STAGES, BuildInfo, Cell
from tvm_matrix.triage.search.bench import has_verdict, is_failure


class Step(NamedTuple):
    """A step is a build that was tried, with its cell."""

    build: BuildInfo
    cell: Cell


class Transition(NamedTuple):
    # "none": the ends do not differ. "unknown": fewer than two builds gave a verdict.
    kind: Literal["began", "fixed", "none", "unknown"]
    before: Step
    after: Step
    # Those between, none of which could be placed before or after the change.
    skipped: tuple[Step, ...] = ()


def alike(one: Cell, other: Cell) -> bool:
    if is_failure(one) and is_failure(other):
        return one.signature == other.signature
    return is_failure(one) == is_failure(other)


def narrow(low: int, high: int, is_past: Callable[[int], bool | None]) -> tuple[int, int]:
    """Returns the positions just before and after a change. `is_past` gives None where it cannot tell."""
    skipped: list[int] = []
    while True:
        marks = sorted({low, high, *(index for index in skipped if low < index < high)})
        # The middle of the widest gap, which leaves a stretch of bad builds sooner than stepping would.
        start, end = max(pairwise(marks), key=lambda gap: gap[1] - gap[0])
        if end - start == 1:
            return low, high
        middle = (start + end) // 2
        past = is_past(middle)
        if past is None:
            skipped.append(middle)
        else:
            low, high = (low, middle) if past else (middle, high)


def find_changes(count: int, measure: Callable[[int], Step], costly: bool = False) -> list[Transition]:
    """Follows the failure at the newer end or, if there is none, the one at the older end.

    Unless builds are `costly`, ends that agree are checked against one build halfway between them.
    """
    step = cache(measure)

    def first_with_verdict(order: Iterable[int]) -> int | None:
        for tries, index in enumerate(order):
            cell = step(index).cell
            if has_verdict(cell):
                return index
            if costly and (tries == 2 or cell.outcome == "n/a"):
                break
        return None

    old = first_with_verdict(range(count))
    if old is None and costly:
        return [Transition("unknown", step(0), step(0))]
    new = first_with_verdict(range(count - 1, old or 0, -1))
    if old is None or new is None:
        return [Transition("unknown", step(old or 0), step(count - 1))]
    if not alike(step(old).cell, step(new).cell):
        return [_follow(old, new, step)]
    inner = sorted(range(old + 1, new), key=lambda index: abs(2 * index - old - new))
    middle = None if costly else first_with_verdict(inner)
    if middle is None or alike(step(old).cell, step(middle).cell):
        return [Transition("none", step(old), step(new))]
    return [_follow(old, middle, step), _follow(middle, new, step)]


def _follow(old: int, new: int, step: Callable[[int], Step]) -> Transition:
    began = is_failure(step(new).cell)
    followed, other_end = (step(new).cell, step(old).cell) if began else (step(old).cell, step(new).cell)

    def is_past(index: int) -> bool | None:
        cell = step(index).cell
        if not has_verdict(cell):
            return None
        if alike(cell, followed):
            return began
        # Another failure may hide this one, unless it comes at a later stage.
        absent = not is_failure(cell) or alike(cell, other_end) or _stage(cell) > _stage(followed)
        return not began if absent else None

    low, high = narrow(old, new, is_past)
    return Transition(
        "began" if began else "fixed", step(low), step(high), tuple(map(step, range(low + 1, high)))
    )


def _stage(cell: Cell) -> int:
    return STAGES.index(cell.stage or "import")


def releases_between(older: BuildInfo, newer: BuildInfo) -> list[str]:
    if not (older.release and newer.release):
        return []
    low, high = release_order(older)[0], release_order(newer)[0]
    inside = (build.release for build in catalog().values() if low < release_order(build)[0] < high)
    return list(dict.fromkeys(filter(None, inside)))


def pins_the_release(older: BuildInfo, newer: BuildInfo) -> bool:
    """Whether a difference between these two builds is a change in `newer` itself."""
    return "third-party" not in (older.kind, newer.kind) and not releases_between(older, newer)
