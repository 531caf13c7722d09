"""Times a build against itself, and counts the changes that a comparison would report. None is right."""

import argparse
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.judge.speed import differences
from tvm_matrix.judge.speed_words import change_phrase, from_to
from tvm_matrix.model import Timing
from tvm_matrix.options import RunOptions
from tvm_matrix.runner.lab import Lab

_AGAIN = "again"
# The small built-in cases run in microseconds, where no change counts.
_MODEL = """
<ir_version: 7, opset_import: ["" : 13]>
product (float[128, 128] x) => (float[128, 128] y) { y = MatMul (x, x) }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tvm", default="0.27")
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    (build,) = select_builds([given.tvm])
    python = LocalBackend().provision(build, None, print).python
    scratch = tempfile.TemporaryDirectory()
    cases = Path(scratch.name, "noise")
    (cases / "product").mkdir(parents=True)
    (cases / "product" / "case.toml").write_text('title = "A product of matrices"')
    (cases / "product" / "model.onnxtxt").write_text(_MODEL)
    options = RunOptions(
        tvm=[build.id, f"{_AGAIN}={python}"],
        keyword="noise/product",
        cases=[cases],
        target=["cpu"],
        backend="local",
        jobs=1,
        time=True,
        threads=given.threads,
    )
    builds = options.builds()
    tasks = options.tasks(builds)
    with Lab(builds, options.settings()) as lab:
        seen = lab.observe(tasks)
        runs = [
            {key: one.timing for key, one in lab.with_timings(tasks, seen).items() if one.timing}
            for _ in range(given.tries)
        ]
    print("Its latency in ms:", *(one.metrics.latency_ms for one in runs[0].values() if one.metrics))
    own = [key for key in runs[0] if key.build == build.id]
    in_turns = [(run[key], run[key._replace(build=_AGAIN)]) for run in runs for key in own]
    apart = [(old[key], new[key]) for old, new in pairwise(runs) for key in old]
    sys.exit(bool(_count_changes("In one run", in_turns) + _count_changes("From run to run", apart)))


def _count_changes(title: str, pairs: list[tuple[Timing, Timing]]) -> int:
    figures = [one for pair in pairs for one in differences(*pair)]
    changes = [one for one in figures if one.is_change]
    noises = sorted(one.noise for one in figures if one.metric == "latency_ms")
    print(
        f"{title}: {len(changes)} changes in {len(figures)} figures. To count, a latency had to change "
        f"{noises[0]:.2f} to {noises[-1]:.2f} times; the median is {noises[len(noises) // 2]:.2f}."
    )
    for one in changes:
        print(f"  With the {one.pipeline} pipeline it {change_phrase(one)} ({from_to(one)}).")
    return len(changes)


if __name__ == "__main__":
    main()
