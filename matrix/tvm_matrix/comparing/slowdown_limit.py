"""This module holds a run's latencies to the gate's limit on slowdown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tvm_matrix.comparing.comparison import Comparison
from tvm_matrix.comparing.speed import SpeedChange, compare_speeds
from tvm_matrix.comparing.waivers import Waiver
from tvm_matrix.judge.speed_words import times


class SlowdownLimit(NamedTuple):
    # The most times slower that a cell may run.
    ratio: float
    # How many cells were held to it.
    checked: int
    exceeded: tuple[SpeedChange, ...]
    waived: tuple[tuple[SpeedChange, Waiver], ...]
    # Past the limit, but within their noise.
    unclear: tuple[SpeedChange, ...]

    @property
    def warnings(self) -> Iterator[str]:
        if not self.checked:
            yield "--max-slowdown checked nothing. Make the baseline and the run with --time, on one machine."
        for one in self.exceeded:
            yield f"Past the limit of {self.ratio:g} times: {one.pair.case.id} ({one.place}) {one.phrase}."
        for one, waiver in self.waived:
            yield f"Waived: {one.pair.case.id} ({one.place}) {one.phrase}. {waiver.reason}"
        if self.unclear:
            yield (
                f"Too noisy to tell: {len(self.unclear):,} of the latencies are past the limit, but within "
                f"their noise of up to {times(max(one.difference.noise for one in self.unclear))} times."
            )


def hold_to_limit(
    comparisons: Sequence[Comparison], ratio: float, waivers: Sequence[Waiver]
) -> SlowdownLimit:
    speeds = compare_speeds(*comparisons)
    builds = {each.new.build.id: each.new.build for each in comparisons}
    exceeded, waived, unclear = [], [], []
    for one in speeds.figures:
        if one.difference.metric != "latency_ms" or one.difference.ratio <= ratio:
            continue
        covering = (each for each in waivers if each.covers(one.pair, builds[one.pair.cells[1].build]))
        if not one.difference.is_change:
            unclear.append(one)
        elif waiver := next(covering, None):
            waived.append((one, waiver))
        else:
            exceeded.append(one)
    return SlowdownLimit(ratio, speeds.compared, tuple(exceeded), tuple(waived), tuple(unclear))
