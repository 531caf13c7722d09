"""Arranges timings as charts across builds. scripts/speed.js draws them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import Any, NamedTuple

from tvm_matrix.comparing.surroundings import differing_tools
from tvm_matrix.judge.speed import against_onnxruntime, differences, is_unoptimised, peaks_compare
from tvm_matrix.judge.speed_words import METRIC_LABELS, amount, change_phrase, conditions, times, with_spread
from tvm_matrix.model import METRICS, PIPELINES, TARGET_INFO, Figure, Metric, Pipeline, Timing
from tvm_matrix.render.site.table import Column, Table
from tvm_matrix.wording import listed

_RELATIVE = "against_onnxruntime"


class _Timed(NamedTuple):
    place: int
    column: Column
    timing: Timing


def speed_charts(table: Table) -> dict[str, Any]:
    charts: list[dict[str, Any]] = []
    relative = []
    spans_machines = False
    for row, timings in table.timings.items():
        # Figures with other settings never share an axis. Of those from two machines, only ratios do.
        groups: defaultdict[str, defaultdict[str, list[_Timed]]] = defaultdict(lambda: defaultdict(list))
        for place, timing in timings.items():
            groups[conditions(timing)][timing.machine].append(_Timed(place, table.columns[place], timing))
        for said, machines in groups.items():
            head = {"id": table.cases[row].id, "conditions": said}
            charts += [
                {**head, "metrics": {name: _chart(group, name) for name in METRICS}}
                for group in machines.values()
            ]
            if lines := _lines(sorted(chain(*machines.values())), against_onnxruntime, _as_factor):
                chart = {"lines": lines, "onnxruntime": {"median": 1, "label": "1×"}, "changes": []}
                relative.append({**head, "metrics": {_RELATIVE: chart}})
                spans_machines |= len(machines) > 1
    plain: dict[str, str] = {name: METRIC_LABELS[name] for name in METRICS}
    if not any(chart["metrics"]["peak_mib"]["lines"] for chart in charts):
        del plain["peak_mib"]
    ratio = {_RELATIVE: "Latency against onnxruntime"} if relative else {}
    # The first is shown first.
    metrics = ratio | plain if spans_machines else plain | ratio
    return {"metrics": metrics, "charts": charts + relative}


def _chart(group: Sequence[_Timed], metric: Metric) -> dict[str, Any]:
    if metric == "compile_s":
        group = [timed for timed in group if not is_unoptimised(timed.column.build)]
    if metric == "peak_mib":
        group = _with_comparable_peaks(group)
    others = [timed.timing.onnxruntime.figure(metric) for timed in group if timed.timing.onnxruntime]
    reference = median([figure.median for figure in others if figure] or [0])
    return {
        "lines": _lines(
            group,
            lambda timing, pipeline: timing.figure(metric, pipeline),
            lambda figure: {"label": amount(metric, figure.median), "text": with_spread(metric, figure)},
        ),
        "onnxruntime": {"median": reference, "label": amount(metric, reference)} if reference else None,
        "changes": list(_changes(group, metric)),
    }


def _with_comparable_peaks(group: Sequence[_Timed]) -> list[_Timed]:
    """Peaks by different methods never share an axis, so only those that compare with the latest stay."""
    measured = [timed for timed in group if timed.timing.figure("peak_mib")]
    if not measured:
        return []
    latest = max(measured, key=lambda timed: (timed.timing.memory_method or 0, timed.timing.measured or ""))
    return [timed for timed in measured if timed is latest or peaks_compare(timed.timing, latest.timing)]


def _lines(
    group: Sequence[_Timed],
    figure_of: Callable[[Timing, Pipeline], Figure | None],
    words: Callable[[Figure], dict[str, str]],
) -> list[dict[str, Any]]:
    lines: defaultdict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for pipeline in PIPELINES:
        for place, column, timing in group:
            if (figure := figure_of(timing, pipeline)) and figure.low > 0:
                point = {"column": place, **figure._asdict(), **words(figure)}
                lines[str(column.lane), pipeline].append(point)
    return [{"lane": lane, "pipeline": name, "points": points} for (lane, name), points in lines.items()]


def _as_factor(figure: Figure) -> dict[str, str]:
    factor = times(figure.median)
    return {"label": f"{factor}×", "text": f"{factor} times onnxruntime's latency"}


def _changes(group: Sequence[_Timed], metric: Metric) -> Iterator[tuple[bool, str]]:
    """Describes each change between builds, or from Relay to Relax, and says whether it is for the worse."""
    pairs = [(old, new) for old, new in pairwise(group) if old.column.lane == new.column.lane]
    last = {timed.column.lane: timed for timed in group}
    pairs += [
        (old, new)
        for lane, old in last.items()
        if lane.frontend == "relay" and (new := last.get(lane._replace(frontend="relax")))
    ]
    for old, new in reversed(pairs):
        before, after = (f"{timed.column.lane} {timed.column.build.id}" for timed in (old, new))
        unoptimised = is_unoptimised(old.column.build) or is_unoptimised(new.column.build)
        with_cuda = TARGET_INFO[new.column.lane.target].compiles_cuda
        tools = list(differing_tools(old.column.build, new.column.build, with_cuda))
        doubt = f". The builds also differ in {listed(tools)}." if tools else ""
        for found in differences(old.timing, new.timing, unoptimised):
            if (found.metric, found.pipeline) == (metric, "default") and found.is_change:
                yield found.is_worse, f"{after} {change_phrase(found)} than {before}{doubt}"


def timing_lines(timing: Timing) -> list[tuple[str, str]]:
    """Returns the labels and texts that show a timing in a cell's panel."""
    named = [(f"The {name} pipeline", series) for name, series in timing.pipelines.items()]
    named += [("onnxruntime", timing.onnxruntime)] if timing.onnxruntime else []
    lines = [("Conditions", conditions(timing))]
    for name, series in named:
        figures = [
            f"{METRIC_LABELS[metric].lower()} {with_spread(metric, figure)}"
            for metric in METRICS
            if (figure := series.figure(metric))
        ]
        lines.append((name, ", ".join(figures) or series.problem or "not timed"))
    return lines
