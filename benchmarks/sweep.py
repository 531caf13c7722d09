"""What a cell of `sweep` costs beside one warm process with no isolation, and what making its case costs."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.isolation import BUILDS, Drivers
from tvm_matrix import load
from tvm_matrix.suites import sweep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="sweep-quick", choices=("sweep", "sweep-quick"))
    parser.add_argument("--frontend", choices=BUILDS, default="relax")
    parser.add_argument("--parts", type=int, default=1, help="run one case in this many")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        drivers = Drivers(arguments.frontend, "", arguments.parts, Path(folder), arguments.suite)
        count = len(drivers.cases)
        # The speed of a shared machine drifts, so the two run at one time, on a core each.
        with ThreadPoolExecutor() as beside:
            running = beside.submit(drivers.in_one_process, range(count))
            ours, warm = drivers.in_tvm_matrix(1), running.result()
        outcomes = {cell.case: cell.outcome for cell in load(folder).cells}
        differing = [
            case.info.id
            for at, case in enumerate(drivers.cases)
            if outcomes[case.info.id] != drivers.outcome(at)
        ]
    start = time.process_time()
    for case in drivers.cases:
        sweep.make(case.info.id)
    making = time.process_time() - start
    print(f"{arguments.frontend.title()} on {BUILDS[arguments.frontend]}, {count} cases")
    print(f"  one warm process {1000 * warm / count:6.1f} ms a cell")
    print(
        f"  tvm-matrix       {1000 * ours / count:6.1f} ms a cell, {ours / warm:.2f} times that (target: 1.2)"
    )
    print(
        f"  making a case    {1000 * making / count:6.1f} ms, {making / ours:.2f} of running it (target: 0.1)"
    )
    print(f"  {len(differing)} outcomes differ, as after a retry or a crash", *differing[:20])


if __name__ == "__main__":
    main()
