"""Times a simulated CUDA verdict for ResNet-18 and for MiniLM, and the interpreter's share of it.

The build is installed first, and MiniLM is fetched on first use. Neither model's cell comes from the cache.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tvm_matrix
from tvm_matrix.results.opening import read_record

TARGET_SECONDS, TARGET_RATE = 120, 500


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command(*arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "tvm_matrix", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def measure(name: str, out: Path, *arguments: str) -> bool:
    """Prints a row, and says whether the verdict came in time."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    command(*arguments, "--no-cache", f"--out={out}")
    cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
    [cell] = tvm_matrix.load(out).cells
    [observation] = read_record(out).observations.values()
    simulation = observation.simulation
    if not simulation or not simulation.instructions:
        sys.exit(f"{name} ran no kernel. It is {cell.outcome}: {cell.message}")
    millions = simulation.instructions / 1e6
    print(
        f"{name:<10} {cell.outcome}  {wall:.0f} s, {cpu:.0f} CPU s in all.  {simulation.launches} launches, "
        f"{millions:,.0f} million thread-instructions in {simulation.cpu_seconds:.2f} CPU s: "
        f"{millions / simulation.cpu_seconds:.0f} million a second"
    )
    return cell.outcome in ("pass", "wrong") and cpu <= TARGET_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tvm", default="0.27")
    parser.add_argument("--frontend", default="relax")
    chosen = parser.parse_args()
    options = [f"--tvm={chosen.tvm}", f"--frontend={chosen.frontend}", "--target=cuda-sim"]
    options += ["--backend=local", "--jobs=1"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command("run", "--suite=ops", "-k", "conv2d-bias-relu", *options, f"--out={folder / 'warm-up'}")
        in_time = [
            measure("ResNet-18", folder / "resnet", "run", "--suite=networks", "-k", "resnet-18", *options),
            measure("MiniLM", folder / "minilm", "run", "--suite=pretrained", "-k", "minilm", *options),
        ]
    print(f"The targets are a verdict in {TARGET_SECONDS} s, and toward {TARGET_RATE} million a second.")
    sys.exit(not all(in_time))


if __name__ == "__main__":
    main()
