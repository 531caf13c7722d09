"""Times the site: writing it, and then loading and filtering it in Chromium.

made_up.py describes the cells that it draws. It exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.browser import PAINTED, SETTLED, chromium, first_screen
from benchmarks.made_up import CELLS_IN_A_ROW, write_shard
from tvm_matrix.files import size_on_disk
from tvm_matrix.output.report import write_site
from tvm_matrix.results.opening import judged
from tvm_matrix.store.folder import load_observations
from tvm_matrix.store.output_folder import writing_to

FIRST_SCREEN_MS, FILTER_MS, DEFAULT_RUN_SECONDS = 2000, 200, 0.5

_FILTERS = [
    ("q", "case-00001"), ("q", "not supported op7"), ("q", ""),
    ("outcome", "failure"), ("outcome", ""),
    ("suite", "beta"), ("suite", ""),
    ("frontend", "relax"), ("frontend", ""),
    ("target", "cpu"), ("target", ""),
    ("changed", True), ("changed", False),
]  # fmt: skip
_VIEWS = ("messages", "operators", "frontends", "failures", "matrix")
_TIME_FILTER = f"""async ([name, value]) => {{
    const control = document.forms.filters.elements[name], start = performance.now();
    control[name === "changed" ? "checked" : "value"] = value;
    control.dispatchEvent(new Event("input", {{bubbles: true}}));
    do {PAINTED}; while (!{SETTLED});
    return performance.now() - start;
}}"""
_TIME_CLICK = f"""async ([link, shown]) => {{
    const start = performance.now();
    document.querySelector(link).click();
    do {PAINTED}; while (!document.querySelector(shown));
    return performance.now() - start;
}}"""


def time_writing(folder: Path, cells: int) -> float:
    """Writes the site of a made-up run into the folder, and returns the seconds that the site alone took."""
    write_shard(folder / "run", cells + CELLS_IN_A_ROW - 1, 1, 1)
    matrix = judged(load_observations(folder / "run"))
    start, cpu = time.perf_counter(), time.process_time()
    with writing_to(folder / "site", "run") as out:
        write_site(out, matrix)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    size = size_on_disk(folder / "site") / 1e6
    print(f"{len(matrix.verdicts):,} cells: written in {seconds:.2f} s ({cpu:.2f} s of CPU), {size:.1f} MB")
    return seconds


def time_page(folder: Path, repeats: int) -> dict[str, float]:
    """Milliseconds until the next frame: the median of the repeats, for the slowest step of each kind."""
    times: dict[tuple[str, object], list[float]] = {}
    with chromium() as browser:
        for _ in range(repeats):
            page, elapsed = first_screen(browser, folder)
            steps: dict[tuple[str, object], float] = {("first screen", ""): elapsed}
            page.locator("#explorer").evaluate("explorer => explorer.scrollIntoView()")
            for step in _FILTERS:
                steps["filter", step] = page.evaluate(_TIME_FILTER, list(step))
            for view in _VIEWS:
                steps["view", view] = page.evaluate(_TIME_CLICK, [f"[data-view={view}]", "#grid-body .cell"])
            steps["cell", ""] = page.evaluate(_TIME_CLICK, ["#grid-body a.cell", "#panel[open]"])
            page.close()
            for step, elapsed in steps.items():
                times.setdefault(step, []).append(elapsed)
    slowest: dict[str, float] = {}
    for (kind, _), samples in times.items():
        slowest[kind] = max(slowest.get(kind, 0), statistics.median(samples))
    return slowest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if options.cells < 1:
        parser.error("--cells must be at least 1")
    with tempfile.TemporaryDirectory() as name:
        default_run = time_writing(Path(name, "small"), 5000)
        time_writing(Path(name, "large"), options.cells)
        page = time_page(Path(name, "large", "site"), options.repeats)
    print(f"first screen: {page['first screen']:.0f} ms (target {FIRST_SCREEN_MS})")
    print(f"slowest filter: {page['filter']:.0f} ms (target {FILTER_MS})")
    print(f"slowest change of view: {page['view']:.0f} ms; opening a cell: {page['cell']:.0f} ms")
    met = (
        default_run < DEFAULT_RUN_SECONDS
        and page["first screen"] < FIRST_SCREEN_MS
        and page["filter"] < FILTER_MS
    )
    print("All targets met." if met else "A target was missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
