"""The default run beside that of an earlier commit: their CPU seconds, and the verdicts that differ."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tvm_matrix.files import CHECKOUT
from tvm_matrix.model import CellKey

# The last commit that only compiled CUDA, and with the stock headers.
BASELINE = "b1fb83a"


def start(checkout: Path, out: Path) -> int:
    # Up to commit 4e354d4 the package was `matrix`, at the top of the checkout.
    source = checkout / "matrix"
    root, package = (source, "tvm_matrix") if (source / "tvm_matrix").is_dir() else (checkout, "matrix")
    command = [sys.executable, "-m", package, "run", "--backend=local", "--no-cache", "--jobs=1"]
    # The oracle's process must import this checkout too, and not the installed one.
    env = {**os.environ, "PYTHONPATH": str(root)}
    return subprocess.Popen([*command, f"--out={out}"], cwd=checkout, env=env, stderr=subprocess.DEVNULL).pid


def cpu_seconds(process: int) -> float:
    """Of the process and all that it started, once it has ended."""
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit(f"A run ended with status {os.waitstatus_to_exitcode(status)}.")
    return usage.ru_utime + usage.ru_stime


def outcomes(folder: Path) -> dict[CellKey, tuple[str, str | None]]:
    cells = json.loads((folder / "results.json").read_text(encoding="utf-8"))["cells"]
    return {CellKey(*map(cell.get, CellKey._fields)): (cell["outcome"], cell.get("stage")) for cell in cells}


def measure(commit: str, folder: Path) -> None:
    checkout = folder / "checkout"
    checkout.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    subprocess.run(["tar", "x"], input=archive, cwd=checkout, check=True)
    # At one time and on a core each, because the speed of a shared machine drifts.
    runs = start(checkout, folder / "before"), start(CHECKOUT, folder / "now")
    seconds_before, seconds_now = map(cpu_seconds, runs)
    before, now = outcomes(folder / "before"), outcomes(folder / "now")
    print(f"{commit}: {len(before)} cells in {seconds_before:.0f} CPU seconds")
    print(f"now: {len(now)} cells in {seconds_now:.0f}, which is {seconds_now / seconds_before:.2f} of that")
    shared = sorted(before.keys() & now.keys())
    differing = [key for key in shared if before[key] != now[key]]
    print(f"{len(differing)} of the {len(shared)} cells that both have differ in outcome or stage")
    for key in differing:
        print(" ", *key, before[key], now[key])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Install the builds first, with any run.")
    parser.add_argument("--commit", default=BASELINE)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder, to keep both results in")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure(arguments.commit, (arguments.keep or Path(folder)).absolute())


if __name__ == "__main__":
    main()
