"""Times the site: writing it, and then loading and filtering it in Chromium.

The results that it draws are made up, in the shape of a real run. It exits 1 if a target is missed.
"""

import argparse
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.browser import chromium
from tests.made import matrix_with
from tvm_matrix.model import (
    FAILURES,
    TARGETS,
    BuildInfo,
    CaseInfo,
    Cell,
    Criterion,
    Expectation,
    Observation,
    Raised,
    Record,
    Results,
)
from tvm_matrix.output.report import write_site
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.values import to_tensor

INTERACTIVE_MS, FILTER_MS, DEFAULT_RUN_SECONDS = 2000, 200, 0.5
_OUTCOME_WEIGHTS = {"pass": 74, "error": 12, "unsupported": 8, "wrong": 3, "crash": 1, "n/a": 2}
_CRITERIA = ("kind", "operator", "values", "place", "deliberate", "readable")

_FILTERS = [
    ("q", "case-1"), ("q", "cannot convert op7"), ("q", ""),
    ("outcome", "failure"), ("outcome", ""),
    ("suite", "bugs"), ("suite", ""),
    ("frontend", "relax"), ("frontend", ""),
    ("target", "cpu"), ("target", ""),
    ("changed", True), ("changed", False),
]  # fmt: skip
_VIEWS = ("messages", "operators", "frontends", "failures", "matrix")
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_TIME_FILTER = f"""async ([name, value]) => {{
    const control = document.forms.filters.elements[name], start = performance.now();
    control[name === "changed" ? "checked" : "value"] = value;
    control.dispatchEvent(new Event("input", {{bubbles: true}}));
    {_PAINTED};
    return performance.now() - start;
}}"""
_TIME_CLICK = f"""async ([link, shown]) => {{
    const start = performance.now();
    document.querySelector(link).click();
    do {_PAINTED}; while (!document.querySelector(shown));
    return performance.now() - start;
}}"""


def made_up_report(cells: int, builds: int) -> Matrix:
    """About a quarter of the cells fail, each with a log of about 5 kB of which a tenth is its own."""
    chance = random.Random(0)
    record = Record({}, {}, {}, {})
    for minor in range(28 - builds, 28):
        age = (minor - 28 + builds) / builds
        frontends = ("relay",) * (age < 0.5) + ("relax",) * (age > 0.3)
        name = f"0.{minor}"
        record.builds[name] = BuildInfo(
            id=name, release=name, version=f"{name}.0", kind="official", frontends=frontends
        )
    columns = [(b.id, f, t) for b in record.builds.values() for f in b.frontends for t in TARGETS]
    made = []
    for number in range(-(-cells // len(columns))):
        suite, operator = ("bugs", "models", "ops")[number % 3], f"Op{number % 197}"
        case = CaseInfo(
            id=f"{suite}/case-{number}", suite=suite, title="A made-up case", operators=(operator,)
        )
        outputs = (to_tensor(np.arange(60, dtype="float32") / 7 + number),)
        record.cases[case.id], record.expectations[case.id] = case, Expectation(outputs=outputs)
        outcome = None
        for build, frontend, target in columns:
            if outcome is None or chance.random() < 0.1:
                [outcome] = chance.choices(list(_OUTCOME_WEIGHTS), list(_OUTCOME_WEIGHTS.values()))
            seconds = {stage: chance.random() for stage in ("import", "compile", "run")}
            fields, observation = {}, Observation(ending="returned", outputs=outputs)
            if outcome in FAILURES:
                fields, observation = _failure(chance, case, build)
            key = {"case": case.id, "build": build, "frontend": frontend, "target": target}
            made.append(Cell(**key, **fields, outcome=outcome, stage="run", seconds=seconds))
            record.observations[made[-1].key] = observation
    results = Results(
        format=1, builds=tuple(record.builds.values()), cases=tuple(record.cases.values()), cells=tuple(made)
    )
    return matrix_with(results, record)


def _failure(chance: random.Random, case: CaseInfo, build: str) -> tuple[dict, Observation]:
    message = f"Cannot convert {case.operators[0]} of {case.id}: size {chance.randrange(99)} does not divide."
    frames = [
        f'  File "/environments/{build}/lib/python3.11/site-packages/tvm/frontend/part{frame}.py", '
        f"line {frame * 7}, in convert\n    return self.convert_step_{frame}(graph, inputs, attributes)"
        for frame in chance.sample(range(120), 26)
    ]
    native = "\n".join(
        f"  {depth}: {chance.getrandbits(48):#x} tvm::Pass::Run(Module)" for depth in range(10)
    )
    fields = {
        "message": message,
        "grade": chance.randrange(5),
        "credit": "tvm",
        "signature": case.operators[0],
        "criteria": [Criterion(name=name, met=chance.random() < 0.6, evidence=message) for name in _CRITERIA],
    }
    raised = Raised(type="TVMError", text=f"{message}\n{native}", traceback="\n".join(frames))
    return fields, Observation(ending="raised", raised=raised)


def time_writing(folder: Path, cells: int, builds: int) -> float:
    report = made_up_report(cells, builds)
    before, start, cpu = _peak_mb(), time.perf_counter(), time.process_time()
    with writing_to(folder, "run") as out:
        write_site(out, report)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(
        f"{len(report.results.cells):,} cells on {builds} builds: "
        f"written in {seconds:.2f} s ({cpu:.2f} s of CPU), "
        f"{(folder / 'index.html').stat().st_size / 1e6:.1f} MB; "
        f"peak memory {_peak_mb():.0f} MB, {before:.0f} MB before writing"
    )
    return seconds


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def time_page(folder: Path, repeats: int) -> dict[str, float]:
    """Milliseconds until the next frame: the median of the repeats, for the slowest step of each kind."""
    times: dict[tuple[str, object], list[float]] = {}
    with chromium() as browser:
        for _ in range(repeats):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto((folder / "index.html").as_uri(), timeout=300_000)
            steps = {
                ("interactive", ""): page.evaluate(f"async () => {{ {_PAINTED}; return performance.now() }}")
            }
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
    parser.add_argument("--builds", type=int, default=25, choices=range(2, 28), metavar="2..27")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if options.cells < 1:
        parser.error("--cells must be at least 1")
    with tempfile.TemporaryDirectory() as name:
        default_run = time_writing(Path(name), 5000, 5)
        time_writing(Path(name), options.cells, options.builds)
        page = time_page(Path(name), options.repeats)
    print(f"interactive, with the whole file loaded: {page['interactive']:.0f} ms (target {INTERACTIVE_MS})")
    print(f"slowest filter: {page['filter']:.0f} ms (target {FILTER_MS})")
    print(f"slowest change of view: {page['view']:.0f} ms; opening a cell: {page['cell']:.0f} ms")
    met = (
        default_run < DEFAULT_RUN_SECONDS
        and page["interactive"] < INTERACTIVE_MS
        and page["filter"] < FILTER_MS
    )
    print("All targets met." if met else "A target was missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
