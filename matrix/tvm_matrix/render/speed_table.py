"""This module prints the timings of a run."""

from collections.abc import Iterator

from rich.table import Table

from tvm_matrix.judge.speed import is_unoptimised
from tvm_matrix.judge.speed_words import conditions, with_spread
from tvm_matrix.model import METRICS, Cell, Results, Series
from tvm_matrix.render.terminal import console

_SHOWN_CASES = 6


def print_speeds(results: Results) -> None:
    """Prints nothing if no cell was timed."""
    recorded = {build.id for build in results.builds if build.recorded}
    by_case: dict[str, list[Cell]] = {}
    for cell in results.cells:
        if cell.timing and cell.build not in recorded:
            by_case.setdefault(cell.case, []).append(cell)
    if not by_case:
        return
    slowest = sorted(by_case.values(), key=_longest, reverse=True)[:_SHOWN_CASES]
    unoptimised = {build.id for build in results.builds if is_unoptimised(build)}
    out, problems = console(), {}
    for cells in slowest:
        table = Table(cells[0].case, "pipeline", box=None, pad_edge=False)
        for heading in ("latency", "compile time", "peak memory"):
            table.add_column(heading, justify="right", no_wrap=True)
        for name, pipeline, series, build in _rows(cells):
            figures = {metric: series.figure(metric) for metric in METRICS}
            texts = {metric: with_spread(metric, one) if one else "·" for metric, one in figures.items()}
            if build in unoptimised:
                texts["compile_s"] = "unoptimised"
            table.add_row(name, pipeline, *texts.values())
            if series.problem:
                problems[f"Not timed: {cells[0].case}, {name} {pipeline}".rstrip()] = series.problem
        out.print()
        out.print(table)
    for what, problem in problems.items():
        out.print(f"{what}: {' '.join(problem.split())}")
    if more := len(by_case) - len(slowest):
        out.print(f"These are the slowest cases. The page has {more:,} more.")
    ways = {conditions(cell.timing) for cells in slowest for cell in cells if cell.timing and cell.metrics}
    if ways:
        out.print(f"Medians, ± half the range of the rounds. Latency is {'; or '.join(sorted(ways))}.")


def _longest(cells: list[Cell]) -> float:
    return max(cell.metrics.latency_ms if cell.metrics else 0 for cell in cells)


def _rows(cells: list[Cell]) -> Iterator[tuple[str, str, Series, str | None]]:
    yardstick = None
    for cell in cells:
        assert cell.timing
        yardstick = yardstick or cell.timing.onnxruntime
        name = f"{cell.build} {cell.lane}" + (" (wrong results)" if cell.outcome == "wrong" else "")
        yield from (
            (name, pipeline, series, cell.build) for pipeline, series in cell.timing.pipelines.items()
        )
    if yardstick:
        yield yardstick.how or "onnxruntime", "", yardstick, None
