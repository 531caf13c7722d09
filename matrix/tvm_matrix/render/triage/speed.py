"""This module says how a program's speed changed from the oldest build to the newest."""

from collections.abc import Iterator

from tvm_matrix.judge.speed import OBSTACLES, Difference, differences, has_a_speed, is_unoptimised, obstacle
from tvm_matrix.judge.speed_words import amount, change_phrase, conditions, times
from tvm_matrix.model import HOST_TARGET, Cell, Results, Target


def speed_sentences(results: Results) -> list[str]:
    """Returns a sentence for each case and target that was timed."""
    rows: dict[tuple[str, Target], list[Cell]] = {}
    for cell in results.cells:
        if cell.metrics and has_a_speed(cell):
            rows.setdefault((cell.case, cell.target), []).append(cell)
    titles = {case.id: f"{case.title}: it" if len(results.cases) > 1 else "It" for case in results.cases}
    unoptimised = {build.id for build in results.builds if is_unoptimised(build)}
    # Cells stand oldest build first, and Relay before Relax.
    return [
        f"{titles[case]} {'; '.join(_clauses(old, new, bool(unoptimised & {old.build, new.build})))}."
        for (case, _), cells in rows.items()
        for old, new in [(cells[0], cells[-1])]
    ]


def speed_remarks(results: Results) -> list[str]:
    ways = {conditions(cell.timing) for cell in results.cells if cell.timing and cell.metrics}
    return [f"Times are medians of the {'; or '.join(sorted(ways))}."] if ways else []


def _clauses(old: Cell, new: Cell, unoptimised: bool) -> Iterator[str]:
    assert old.timing
    assert new.timing
    found = differences(old.timing, new.timing, unoptimised)
    latencies = {one.pipeline: one for one in found if one.metric == "latency_ms"}
    default, recommended = latencies.get("default"), latencies.get("recommended")
    runs = "compiles and runs" if new.timing.run_compiles else "runs"
    if old is new:
        yield f"{runs} in {_latency(new)} on {_place(new)}"
    elif default is None:
        cause = obstacle(old.timing, new.timing)
        yield f"{runs} in {_latency(old)} on {_place(old)} and in {_latency(new)} on {_place(new)}"
        yield f"these are not compared, because {OBSTACLES[cause] if cause else 'a build is unoptimised'}"
    else:
        yield _comparison(default, old, new)
        if recommended and (recommended.is_change or default.is_change):
            yield _with_recommended(recommended)
    if new.timing.onnxruntime and (other := new.timing.onnxruntime.figure("latency_ms")):
        yield f"onnxruntime takes {amount('latency_ms', other.median)}"
    left_relay = (old.frontend, new.frontend, new.target) == ("relay", "relax", HOST_TARGET)
    if left_relay and default and default.is_change and default.new.median > default.old.median:
        yield "Relax needs tuning to be fast on a CPU, and docs/leaving-relay.md#what-helps shows how"


def _comparison(difference: Difference, old: Cell, new: Cell) -> str:
    against = f"{_latency(new)} against {_latency(old)}"
    if difference.is_change:
        return f"{change_phrase(difference)} on {_place(new)} than on {_place(old)} ({against})"
    # Noise of this size could hide a change that matters.
    if difference.noise >= 1.25:
        against += f", with noise of {times(difference.noise)} times"
    return f"is no slower or faster beyond the noise on {_place(new)} than on {_place(old)} ({against})"


def _with_recommended(difference: Difference) -> str:
    does = change_phrase(difference) if difference.is_change else "shows no change beyond the noise"
    return f"with the recommended pipeline it {does} ({amount('latency_ms', difference.new.median)})"


def _latency(cell: Cell) -> str:
    assert cell.metrics
    return amount("latency_ms", cell.metrics.latency_ms)


def _place(cell: Cell) -> str:
    return f"{cell.lane} {cell.build}"
