"""This module decides whether two timings differ by more than their noise."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.model import (
    METRICS,
    PIPELINES,
    TARGET_INFO,
    BuildInfo,
    Cell,
    Figure,
    Metric,
    Pipeline,
    Timing,
)

# Fewer rounds say too little about the noise.
MIN_ROUNDS = 3
# A few rounds cannot see a change smaller than this share of the figure, or this amount in its own unit.
_LEAST_SHARE = 0.10
_LEAST_AMOUNT: dict[Metric, float] = {"latency_ms": 0.02, "compile_s": 0.05, "peak_mib": 10}
# Runs that did not take turns may each have met a steady but different load.
_LEAST_SHARE_APART = 0.25

Obstacle: TypeAlias = Literal["untimed", "machine", "settings", "work", "rounds"]
OBSTACLES: dict[Obstacle, str] = {
    "untimed": "only one side was timed",
    "machine": "they were timed on different machines",
    "settings": "they were timed with a different --cpu or --threads",
    "work": "only one side's run includes compilation",
    "rounds": f"a side has fewer than {MIN_ROUNDS} rounds",
}


class Difference(NamedTuple):
    """A difference is one metric of one pipeline, on the two sides of a comparison."""

    metric: Metric
    pipeline: Pipeline
    old: Figure
    new: Figure
    # The ratio that a change must exceed, either way, as in 1.2.
    noise: float
    # A latency that may include compilation.
    with_compilation: bool = False

    @property
    def ratio(self) -> float:
        """A ratio above 1 means that the new side is worse."""
        return self.new.median / self.old.median

    @property
    def is_change(self) -> bool:
        apart = abs(self.new.median - self.old.median) > _LEAST_AMOUNT[self.metric]
        return apart and max(self.ratio, 1 / self.ratio) > self.noise

    @property
    def is_worse(self) -> bool:
        return self.is_change and self.ratio > 1


def obstacle(old: Timing | None, new: Timing | None) -> Obstacle | None:
    """Says why two timings cannot be compared, if they cannot."""
    latencies = [timing.figure("latency_ms") if timing else None for timing in (old, new)]
    if old is None or new is None or None in latencies:
        return "untimed"
    if old.machine != new.machine:
        return "machine"
    if (old.cpu, old.threads, old.clock) != (new.cpu, new.threads, new.clock):
        return "settings"
    if old.run_compiles != new.run_compiles:
        return "work"
    return "rounds" if any(figure and figure.rounds < MIN_ROUNDS for figure in latencies) else None


def has_a_speed(cell: Cell) -> bool:
    """The speed of a wrong answer means nothing, and a simulator's is not TVM's."""
    sound = cell.outcome == "pass" or cell.has_reason("no-oracle")
    return sound and not TARGET_INFO[cell.target].simulates


def against_onnxruntime(timing: Timing, pipeline: Pipeline = "default") -> Figure | None:
    """Returns the latency as a multiple of onnxruntime's in the same turns, with the ranges of both."""
    own = timing.figure("latency_ms", pipeline)
    other = timing.onnxruntime.figure("latency_ms") if timing.onnxruntime else None
    if not (own and other and other.low > 0):
        return None
    return own._replace(median=own.median / other.median, low=own.low / other.high, high=own.high / other.low)


def is_unoptimised(build: BuildInfo) -> bool:
    return "-O0" in (build.optimisation or "")


def peaks_compare(old: Timing, new: Timing) -> bool:
    """Whether both peaks of memory are known to come from one method. Within a run they always do."""
    same_run = bool(old.run) and old.run == new.run
    return same_run or (old.memory_method is not None and old.memory_method == new.memory_method)


def differences(old: Timing, new: Timing, unoptimised: bool = False) -> Iterator[Difference]:
    """Compares every figure that both timings have. `unoptimised` says that one of the builds is."""
    if obstacle(old, new):
        return
    metrics = [metric for metric in METRICS if metric != "peak_mib" or peaks_compare(old, new)]
    for pipeline in PIPELINES:
        for metric in metrics:
            before, after = (_figure(timing, metric, pipeline) for timing in (old, new))
            repeated = pipeline != "default" and not any(pipeline in one.pipelines for one in (old, new))
            whole = metric == "latency_ms" and new.run_compiles
            if before and after and not repeated and not (unoptimised and (whole or metric == "compile_s")):
                noise = _noise(old, new, metric, before, after)
                yield Difference(metric, pipeline, before, after, noise, whole)


def _figure(timing: Timing, metric: Metric, pipeline: Pipeline) -> Figure | None:
    # A release with no other pipeline recommends its default.
    figure = timing.figure(metric, pipeline if pipeline in timing.pipelines else "default")
    return figure if figure and figure.rounds >= MIN_ROUNDS and figure.low > 0 else None


def _noise(old: Timing, new: Timing, metric: Metric, before: Figure, after: Figure) -> float:
    """The noise is both sides' ranges times what rounds cannot see, so a change's ranges never overlap."""
    seen = (before.high / before.low) * (after.high / after.low)
    if metric == "peak_mib" or (old.run and old.run == new.run):
        return seen * (1 + _LEAST_SHARE)
    return seen * (1 + _LEAST_SHARE_APART) * _drift(old, new)


def _drift(old: Timing, new: Timing) -> float:
    """Returns how much the machine's own speed changed between two runs, as onnxruntime felt it."""
    first, second = (one.onnxruntime.figure("latency_ms") if one.onnxruntime else None for one in (old, new))
    if not (first and second and first.median and second.median):
        return 1.0
    return max(first.median / second.median, second.median / first.median)
