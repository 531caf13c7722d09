"""This module finds what became slower or faster between the two sides of a comparison."""

from collections import Counter
from typing import NamedTuple

from tvm_matrix.comparing.changes import Change
from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.judge.speed import (
    OBSTACLES,
    Difference,
    Obstacle,
    differences,
    has_a_speed,
    is_unoptimised,
    obstacle,
)
from tvm_matrix.judge.speed_words import change_phrase, conditions, from_to
from tvm_matrix.wording import count

_HEADLINE = ("latency_ms", "default")


class SpeedChange(NamedTuple):
    # The case, the lanes and the two cells.
    pair: Change
    difference: Difference

    @property
    def phrase(self) -> str:
        """As in "runs 9.3 times slower (180 ms to 1.68 s)", to follow the case's name."""
        pipeline = " with the recommended pipeline" if self.difference.pipeline == "recommended" else ""
        return f"{change_phrase(self.difference)}{pipeline} ({from_to(self.difference)})"

    @property
    def place(self) -> str:
        return f"{self.pair.cells[1].build}: {self.pair.lane}"


class Speeds(NamedTuple):
    # Every figure that could be compared, the largest ratio first.
    figures: tuple[SpeedChange, ...]
    # How many pairs of cells those are from. With none, nothing may be said about speed.
    compared: int
    # Pairs that pass on both sides, and have a timing that could not be compared.
    left_out: Counter[Obstacle]

    @property
    def worse(self) -> list[SpeedChange]:
        """These figures of latency, compile time and memory got worse by more than their noise."""
        return [change for change in self.figures if change.difference.is_worse]

    @property
    def better(self) -> list[SpeedChange]:
        changes = (change for change in reversed(self.figures) if change.difference.is_change)
        return [change for change in changes if not change.difference.is_worse]

    @property
    def slowdowns(self) -> list[SpeedChange]:
        """These are the worse latencies of the default pipeline, so a pair of cells has at most one."""
        return [one for one in self.worse if (one.difference.metric, one.difference.pipeline) == _HEADLINE]

    @property
    def sentence(self) -> str:
        """The sentence is empty if nothing was compared."""
        if not self.compared:
            return ""
        faster = [one for one in self.better if (one.difference.metric, one.difference.pipeline) == _HEADLINE]
        parts = [
            f"{len(found):,} {word}"
            for word, found in (("slower", self.slowdowns), ("faster", faster))
            if found
        ]
        found = " and ".join(parts) or "none slower or faster"
        return f"Of {count(self.compared, 'timed cell')}, {found} beyond the noise."

    @property
    def method(self) -> str:
        timings = (change.pair.cells[1].timing for change in self.figures)
        ways = "; or ".join(sorted({conditions(timing) for timing in timings if timing}))
        return f"Only changes beyond the measured noise are listed. Latency is {ways}."

    @property
    def warnings(self) -> list[str]:
        return [
            f"Speed was not compared for {count(cells, 'cell')}: {OBSTACLES[cause]}."
            for cause, cells in sorted(self.left_out.items())
        ]


def compare_speeds(*comparisons: Comparison) -> Speeds:
    figures: list[SpeedChange] = []
    compared, left_out = 0, Counter[Obstacle]()
    for comparison in comparisons:
        unoptimised = is_unoptimised(comparison.old.build) or is_unoptimised(comparison.new.build)
        for pair in filter(_may_be_compared, comparison.changes):
            old, new = (cell.timing for cell in pair.cells)
            if cause := obstacle(old, new):
                left_out[cause] += 1
            elif old and new:
                compared += 1
                figures += (SpeedChange(pair, found) for found in differences(old, new, unoptimised))
    figures.sort(key=lambda change: -change.difference.ratio)
    return Speeds(tuple(figures), compared, left_out)


def _may_be_compared(pair: Change) -> bool:
    if not (pair.old and pair.new and (pair.old.timing or pair.new.timing)) or pair.kind == "changed-case":
        return False
    return has_a_speed(pair.old) and has_a_speed(pair.new)
