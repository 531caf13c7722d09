"""This module puts timings into words."""

from tvm_matrix.judge.speed import Difference
from tvm_matrix.model import GENERIC_CPU, Figure, Metric, Timing
from tvm_matrix.wording import count

METRIC_LABELS: dict[Metric, str] = {
    "latency_ms": "Latency",
    "compile_s": "Compile time",
    "peak_mib": "Peak memory",
}
_WORSE_AND_BETTER: dict[Metric, tuple[str, str]] = {
    "latency_ms": ("runs {} times slower", "runs {} times faster"),
    "compile_s": ("compiles {} times slower", "compiles {} times faster"),
    "peak_mib": ("takes {} times more memory", "takes {} times less memory"),
}


def amount(metric: Metric, value: float) -> str:
    """Returns words such as "1.68 s"."""
    if metric == "peak_mib":
        return f"{value:,.0f} MiB"
    milliseconds = value * 1000 if metric == "compile_s" else value
    number, unit = (milliseconds / 1000, "s") if milliseconds >= 999.5 else (milliseconds, "ms")
    return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"


def with_spread(metric: Metric, figure: Figure) -> str:
    """Returns words such as "1.68 s ±2%", which is half the range of the rounds."""
    has_spread = figure.rounds > 1 and (metric != "peak_mib" or figure.median >= 1)
    return amount(metric, figure.median) + (f" ±{figure.spread / 2:.0%}" if has_spread else "")


def times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 9.95 else f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2g}"


def change_phrase(difference: Difference) -> str:
    """Returns words such as "runs 9.3 times slower"."""
    worse, better = _WORSE_AND_BETTER[difference.metric]
    ratio = difference.ratio
    if difference.with_compilation:
        worse, better = (f"compiles and {words}" for words in (worse, better))
    return worse.format(times(ratio)) if ratio > 1 else better.format(times(1 / ratio))


def from_to(difference: Difference) -> str:
    return " to ".join(amount(difference.metric, one.median) for one in (difference.old, difference.new))


def conditions(timing: Timing) -> str:
    """Returns words such as "CPU time on 1 thread of AMD EPYC, compiled for a generic CPU"."""
    clock, processor = f"{'CPU' if timing.clock == 'cpu' else 'wall'} time", timing.processor
    if timing.on_card:
        return f"{clock} on {processor}"
    where = f"{clock} on {count(timing.threads, 'thread')} of {processor or 'an unknown processor'}"
    if not timing.compiled_for:
        return where
    if timing.compiled_for == GENERIC_CPU:
        return f"{where}, compiled for a generic CPU"
    return f"{where}, compiled for {'that CPU' if timing.cpu == 'native' else timing.cpu}"
