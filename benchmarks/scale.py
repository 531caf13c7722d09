"""Times the host's work on large matrices, and measures its peak memory.

    nox -s bench -- scale [--cells 10000 100000] [--shards 3]

The cells are made up and no TVM runs. Each case has an input and an output of 1 KiB. Of the cells, 70% pass,
5% are wrong, and 25% fail with one of the real messages of the tests. Each step runs in a new process,
so its time includes the imports and its memory is its own.
"""

import argparse
import json
import lzma
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tvm_matrix.catalog.builds import Build
from tvm_matrix.files import digest
from tvm_matrix.model import (
    Case,
    CaseInfo,
    Expectation,
    Input,
    NodeFacts,
    Observation,
    OnnxProgram,
    Raised,
)
from tvm_matrix.runner.plan import Shard, Task, plan
from tvm_matrix.store.folder import read_record, write_record
from tvm_matrix.store.output_folder import writing_to
from tvm_matrix.values import to_tensor

ROOT = Path(__file__).parent.parent
CAPTURES = ROOT / "tests" / "judge" / "messages" / "captures.jsonl.xz"
RELEASES = ("0.15", "0.16", "0.17", "0.18", "0.19")
CELLS_IN_A_ROW = len(RELEASES) * 4
BUILDS = [Build(id=release, release=release) for release in RELEASES]


def made_up_tasks(cells: int) -> list[Task]:
    numbers = np.random.default_rng(0)
    cases = []
    for index in range(cells // CELLS_IN_A_ROW):
        given, wanted = (to_tensor(numbers.random(256, dtype="float32")) for _ in range(2))
        operator = f"Op{index % 150}"
        info = CaseInfo(id=f"made/case-{index}", suite="made", operators=(operator,), digest=digest(index))
        expectation = Expectation(outputs=(wanted,), nodes=(NodeFacts(op=operator),))
        program = OnnxProgram(kind="onnx", model="", inputs=(Input(name="x", value=given),))
        cases.append(Case(info=info, expectation=expectation, program=program))
    return plan(cases, RELEASES)


def real_failures() -> list[Observation]:
    captures = map(json.loads, lzma.decompress(CAPTURES.read_bytes()).splitlines())
    return [
        Observation(
            ending="raised",
            stage="import",
            raised=Raised(
                type=capture["exception_type"],
                text=capture["exception_text"],
                traceback=capture.get("traceback") or "",
            ),
            stderr=capture.get("stderr") or "",
        )
        for capture in captures
        if capture.get("exception_type")
    ]


def write_shards(folder: Path, cells: int, shards: int) -> None:
    from tvm_matrix.runner.jobs import pending_record

    tasks, failures, chance = made_up_tasks(cells), real_failures(), random.Random(0)

    def observe(task: Task) -> Observation:
        draw = chance.random()
        if draw < 0.25:
            failure = chance.choice(failures)
            # No two logs are equal, so that no cache makes judging look cheap.
            return failure.model_copy(update={"stdout": f"{draw}\n"})
        outputs = task.case.expectation.outputs if draw > 0.3 else (task.case.program.inputs[0].value,)
        return Observation(ending="returned", stage="compare", outputs=outputs, seconds={"run": draw})

    planned = pending_record(tasks, BUILDS)
    for shard in (Shard(number, shards) for number in range(1, shards + 1)):
        seen = {task.key: observe(task) for task in tasks if shard.holds(task)}
        record = planned._replace(observations=seen, pending=planned.pending - seen.keys(), shard=str(shard))
        with writing_to(folder / f"shard-{shard.number}", "run") as out:
            write_record(out, record)


def planning(folder: Path, cells: int, shards: int) -> None:
    from tvm_matrix.runner.jobs import pending_record, split

    tasks = made_up_tasks(cells)
    split(tasks, BUILDS, (), shards, "a runner", None)
    with writing_to(folder / "plan", "run") as out:
        write_record(out, pending_record(tasks, BUILDS))


def merging(folder: Path, cells: int, shards: int) -> None:
    from tvm_matrix.results.merge import merge_observations

    with writing_to(folder / "merged", "run") as out:
        write_record(out, merge_observations([folder / "plan", *folder.glob("shard-*")]))


def judging(folder: Path, cells: int, shards: int) -> None:
    from tvm_matrix.judge.cells import judge_record
    from tvm_matrix.store.folder import record_digest, write_results

    results = judge_record(read_record(folder / "merged"))
    assert (len(results.cells), results.pending) == (cells, 0)
    source = record_digest(folder / "merged")
    with writing_to(folder / "merged", "run") as out:
        write_results(out, results.model_copy(update={"observations": source}))


def writing(folder: Path, cells: int, shards: int) -> None:
    from tvm_matrix.output.report import write_report
    from tvm_matrix.results.opening import load_report

    write_report(folder / "site", load_report(folder / "merged"))


STEPS: dict[str, Callable[[Path, int, int], None]] = {
    "set-up": write_shards,
    "plan": planning,
    "merge": merging,
    "judge": judging,
    "write the folder": writing,
}


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds and peak MiB of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} ended with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cells", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--shards", type=int, default=3)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        return STEPS[options.step[0]](Path(options.step[1]), options.cells[0], options.shards)
    print("| Cells | Step | Seconds | Microseconds a cell | Peak MiB |\n| --: | --- | --: | --: | --: |")
    for wanted in options.cells:
        cells = max(1, wanted // CELLS_IN_A_ROW) * CELLS_IN_A_ROW
        folder = Path(tempfile.mkdtemp(prefix="tvm-matrix-scale-"))
        own = "-m", "benchmarks.scale", "--cells", cells, "--shards", options.shards, "--step"
        parts = [folder / f"shard-{number + 1}" for number in range(options.shards)]
        whole = folder / "whole"
        commands = {
            **{step: (*own, step, folder) for step in STEPS},
            "`tvm-matrix merge`: the last three at once": (
                "-m",
                "tvm_matrix",
                "merge",
                *parts,
                "--out",
                whole,
            ),
            "`tvm-matrix check`, unchanged": (
                "-m",
                "tvm_matrix",
                "check",
                whole,
                "--baseline",
                folder / "site",
            ),
            "`tvm-matrix export`": ("-m", "tvm_matrix", "export", whole),
        }
        try:
            for step, arguments in commands.items():
                seconds, peak = measure(*arguments)
                if step != "set-up":
                    row = f"| {cells:,} | {step} | {seconds:.1f} | {1e6 * seconds / cells:.0f} | {peak:.0f} |"
                    print(row, flush=True)
        finally:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
