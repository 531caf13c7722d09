"""Times the commands on a large matrix, and measures their peak memory.

    nox -s bench -- scale [--cells 2000000] [--shards 3] [--keep DIR]

made_up.py describes the cells. Each command runs in a new process with a cache of the benchmark's own, so
its time includes the imports and its memory is its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.browser import chromium, first_screen
from benchmarks.made_up import CELLS_IN_A_ROW, write_shard


def measure(arguments: list[object], cache: Path) -> tuple[float, float, float]:
    """The seconds, the CPU seconds and the peak MiB of one command."""
    start, env = time.perf_counter(), {**os.environ, "TVM_MATRIX_CACHE": str(cache)}
    command = [sys.executable, "-m", "tvm_matrix", *map(str, arguments)]
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} ended with {process.returncode}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(folder: Path, cells: int, shards: int) -> None:
    parts, whole = [folder / f"shard-{number + 1}" for number in range(shards)], folder / "whole"
    for number, part in enumerate(parts, 1):
        write_shard(part, cells, number, shards)
    commands: dict[str, list[object]] = {
        "`merge`, which also judges every cell": ["merge", *parts, "--out", whole],
        "`compare` of two builds": ["compare", "0.26", "0.27", "--results", whole, "--out", folder / "notes"],
        "`check`": ["check", whole, "--baseline", whole],
        "`export`": ["export", whole],
        "`report`": ["report", whole],
    }
    for step, arguments in commands.items():
        seconds, cpu_seconds, peak = measure(arguments, folder / "cache")
        print(f"| {cells:,} | {step} | {seconds:.1f} | {cpu_seconds:.1f} | {peak:.0f} |", flush=True)
    with chromium() as browser:
        _, milliseconds = first_screen(browser, whole)
    print(f"| {cells:,} | The site's first screen | {milliseconds / 1000:.1f} | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cells", type=int, nargs="+", default=[2_000_000])
    parser.add_argument("--shards", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder, to keep the results in")
    options = parser.parse_args()
    print("| Cells | Step | Seconds | CPU seconds | Peak MiB |\n| --: | --- | --: | --: | --: |")
    for wanted in options.cells:
        cells = -(-wanted // CELLS_IN_A_ROW) * CELLS_IN_A_ROW
        with tempfile.TemporaryDirectory(prefix="tvm-matrix-scale-") as scratch:
            run(Path(options.keep or scratch, str(cells)).absolute(), cells, options.shards)


if __name__ == "__main__":
    main()
