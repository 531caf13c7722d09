"""Times a warm run in containers against the same run locally.

Warm means that the builds are installed and the images built. Every cell is rerun. The two backends take
turns, so that a change in the machine's load falls on both.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time

TARGET = 1.15


def seconds(backend: str, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [
            sys.executable,
            "-m",
            "tvm_matrix",
            "run",
            *options,
            f"--backend={backend}",
            f"--out={out}",
        ]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"The {backend} run failed:\n{done.stderr}")
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `tvm-matrix run`.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tvm", default="0.19-xtc,0.27")
    parser.add_argument("--suite", default="bugs")
    parser.add_argument("--target", default="cpu")
    chosen, rest = parser.parse_known_args()
    options = [f"--tvm={chosen.tvm}", f"--suite={chosen.suite}", f"--target={chosen.target}", *rest]

    times: dict[str, list[float]] = {"local": [], "docker": []}
    for backend in times:
        seconds(backend, options)
    for repeat in range(chosen.repeats):
        for backend in sorted(times, reverse=bool(repeat % 2)):
            times[backend].append(seconds(backend, [*options, "--no-cache"]))
    for backend, taken in times.items():
        print(f"{backend:<7}median {statistics.median(taken):.1f} s of", *(f"{each:.1f}" for each in taken))
    ratio = statistics.median(times["docker"]) / statistics.median(times["local"])
    print(f"Containers take {ratio:.2f} times as long. The target is at most {TARGET}.")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
