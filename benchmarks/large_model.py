"""`try` on a large ONNX model, beside what plain TVM and plain onnxruntime take for it."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.programs.onnx.loading import load
from tvm_matrix.programs.subject import Brought

PLAIN_TVM = """
import sys, numpy, onnx, tvm
from tvm.relax.frontend.onnx import from_onnx
try:
    machine = tvm.relax.VirtualMachine(tvm.compile(from_onnx(onnx.load(sys.argv[1])), "llvm"), tvm.cpu())
    machine["main"](*map(tvm.runtime.tensor, numpy.load(sys.argv[2]).values()))
except Exception as error:
    print("plain TVM fails:", str(error)[-200:])
"""
PLAIN_ORACLE = """
import sys, numpy, onnxruntime
onnxruntime.InferenceSession(sys.argv[1]).run(None, dict(numpy.load(sys.argv[2])))
"""


def seconds_of(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True)
    return time.perf_counter() - start


def watch(model: Path, build: str, out: Path) -> tuple[float, float, int]:
    """Seconds until there is a verdict and until the end, and the most memory that the host held."""
    command = [
        sys.executable,
        "-m",
        "tvm_matrix",
        "try",
        model,
        "--tvm",
        build,
        "--frontend=relax",
        "--no-cache",
    ]
    start, verdict, peak = time.perf_counter(), None, 0
    process = psutil.Popen([*command, "--backend=local", f"--out={out}"], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        # The sentence is printed just before the results are first written.
        if verdict is None and (out / "results.json").exists():
            verdict = time.perf_counter() - start
        peak = max(peak, _host_bytes(process))
        time.sleep(0.2)
    whole = time.perf_counter() - start
    return verdict or whole, whole, peak


def _host_bytes(process: psutil.Process) -> int:
    """The command and its oracle, without TVM."""
    try:
        own = [process, *(child for child in process.children() if child.cmdline()[:1] == [sys.executable])]
        return sum(one.memory_info().rss for one in own)
    except psutil.Error:
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tvm", default="0.27")
    arguments = parser.parse_args()
    installed = LocalBackend().provision(catalog()[arguments.tvm], None, print)
    assert isinstance(installed, LocalEnvironment)
    with TemporaryDirectory() as folder:
        inputs = Path(folder, "inputs.npz")
        with Isolated() as helper:
            specimen = load(Brought.of("onnx", arguments.model, arguments.model), helper)[0].specimen
        assert specimen
        np.savez(inputs, allow_pickle=False, **specimen.inputs)
        tvm = seconds_of(installed.python, "-c", PLAIN_TVM, arguments.model, inputs)
        oracle = seconds_of(sys.executable, "-c", PLAIN_ORACLE, arguments.model, inputs)
        verdict, whole, peak = watch(arguments.model, arguments.tvm, Path(folder, "out"))
        written = sum(file.stat().st_size for file in Path(folder, "out").rglob("*"))
    size = os.path.getsize(arguments.model)
    print(f"plain TVM {tvm:.1f} s, plain onnxruntime {oracle:.1f} s")
    print(f"the verdict after {verdict:.1f} s, which is {verdict / (tvm + oracle):.2f} times those")
    print(f"the end after {whole:.0f} s, with {written / 1e6:.1f} MB written")
    print(f"the host held {peak / 1e6:.0f} MB for a model of {size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
