"""Times Relay against Relax, and prints the table of docs/leaving-relay.md. It wants a quiet machine."""

import argparse
import dataclasses
from pathlib import Path

from tvm_matrix.cli.run import archive
from tvm_matrix.judge.speed_words import amount, conditions, with_spread
from tvm_matrix.model import Cell, Figure, Metric, Results, Series
from tvm_matrix.options import RunOptions
from tvm_matrix.output.report import write_report
from tvm_matrix.render.terminal import TerminalProgress
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.runner.lab import Lab

_RELAY_BUILD = "0.19-xtc"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="networks/resnet-18", help="networks/ times all three")
    parser.add_argument("--relax", default="0.25,0.26,0.27", help="the last is also timed with --cpu native")
    parser.add_argument("--out", type=Path, default=Path("reports/networks"))
    parser.add_argument("--archive", type=Path, metavar="DIR", help="such as reports/published")
    given = parser.parse_args()
    relax = given.relax.split(",")
    generic = _measure(given.k, relax, "generic", given.out / "generic")
    if given.archive:
        archive([given.out / "generic"], given.archive, keep_earlier=True)
    native = _measure(given.k, relax[-1:], "native", given.out / "native")
    for case in generic.cases:
        _print_table(case.id, _series_of(generic, case.id), _series_of(native, case.id))
    for results in (generic, native):
        print(*{conditions(cell.timing) for cell in results.cells if cell.timing and cell.metrics})


def _measure(keyword: str, relax: list[str], cpu: str, out: Path) -> Results:
    options = RunOptions(
        tvm=[_RELAY_BUILD, *relax], keyword=keyword, target=["cpu"], backend="local", time=True, cpu=cpu
    )
    builds = options.builds()
    tasks = [
        task for task in options.tasks(builds) if (task.frontend == "relay") == (task.build == _RELAY_BUILD)
    ]
    # Only the verdicts come from the cache.
    settings = dataclasses.replace(options.settings(), use_cache=True)
    with TerminalProgress() as progress, Lab(builds, settings, progress) as lab:
        report = matrix_of(lab.record(tasks))
    write_report(out, report)
    return report.verdicts.results()


def _series_of(results: Results, case: str) -> dict[str, Series]:
    timed = [(cell, cell.timing) for cell in results.cells if cell.case == case and cell.timing]
    rows = {_label(cell, way): series for cell, timing in timed for way, series in timing.pipelines.items()}
    return rows | {timing.onnxruntime.how: timing.onnxruntime for _, timing in timed if timing.onnxruntime}


def _label(cell: Cell, pipeline: str) -> str:
    return f"{cell.lane}, `{cell.build}`" + (", recommended pipeline" if pipeline == "recommended" else "")


def _print_table(case: str, generic: dict[str, Series], native: dict[str, Series]) -> None:
    print(f"\n| `{case}` | A run | With `--cpu native` | Compile time | Peak memory |")
    print("| --- | --: | --: | --: | --: |")
    for label, series in generic.items():
        runs = (one.figure("latency_ms") for one in (series, native.get(label, Series())))
        # onnxruntime's peak varies with the cases that came before.
        peak = None if label.startswith("onnxruntime") else series.figure("peak_mib")
        costs: dict[Metric, Figure | None] = {"compile_s": series.figure("compile_s"), "peak_mib": peak}
        texts = [with_spread("latency_ms", run) if run else "" for run in runs]
        texts += [amount(metric, figure.median) if figure else "" for metric, figure in costs.items()]
        print(f"| {' | '.join([label, *texts])} |")
    print()


if __name__ == "__main__":
    main()
