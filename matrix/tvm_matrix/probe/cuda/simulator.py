"""Steers the simulator's libraries and reads their reports. docs/simulator.md describes their interface."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import shutil
from pathlib import Path
from typing import Any, Callable

from ..protocol import Job, Limits, Observation, Simulation

TARGET = "cuda-sim"
_PREFIX = "TVM_MATRIX_SIM_"
# Simulating has a budget of its own, as this multiple of the cell's time limit.
_BUDGET = 2
# A run that took more of the limit than this is not repeated.
_WORTH_REPEATING = 1 / 6
_FIRST_RUN = "first-run"


class _State:
    driver: Any = None
    # Why the libraries could not be loaded.
    failure: str | None = None


def load(paths: list[str]) -> None:
    """Load the simulator's libraries, of which the driver must come first."""
    try:
        driver, *_ = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in paths]
    except OSError as error:
        _State.failure = f"The simulator is for x86-64 Linux with glibc, and does not load here: {error}"
        return
    driver.tvm_matrix_sim_report.restype = ctypes.c_char_p
    _State.driver = driver
    # Only a CUDA cell is shown the device.
    hide_device()


def is_loaded() -> bool:
    return _State.driver is not None


def why_not_loaded() -> str:
    return _State.failure or "This probe was started without the simulator."


def show_device(architecture: str) -> None:
    _set("DEVICES", 1)
    _set("CAPABILITY", "".join(filter(str.isdigit, architecture)))


def hide_device() -> None:
    if is_loaded():
        _set("DEVICES", 0)


def holds_memory() -> bool:
    """Whether any device memory is allocated. TVM keeps its workspaces, with what kernels left in them."""
    if not is_loaded():
        return False
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    _State.driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value != total.value


def _set(name: str, value: object) -> None:
    os.environ[_PREFIX + name] = str(value)


class Reports:
    """Reads what a cell's processes simulated, from files that outlive a crash."""

    def __init__(self, job: Job, cell_folder: str) -> None:
        self._simulated, self._limits = job["target"] == TARGET, job["limits"]
        self._folder = Path(cell_folder, "simulator")

    def begin(self) -> None:
        """Point the simulator at this cell's folder. The cell's own process must call this."""
        if not self._simulated:
            return
        # An earlier cell may have run in this process.
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        _set("REPORTS", self._folder)
        _set("APPROXIMATE", 0)
        _set("SECONDS", self._limits["seconds"] * _BUDGET)
        _set("MEMORY", self._limits["memory_bytes"])
        if is_loaded():
            _State.driver.tvm_matrix_sim_reset()

    def seconds(self) -> float:
        return float(sum(report["seconds"] for report in self._read()))

    def added_to(self, seen: Observation) -> Observation:
        if not self._simulated:
            return seen
        if seen["ending"] != "returned":
            # If the first run's observation was saved, only a nudged repeat went wrong.
            with contextlib.suppress(OSError, ValueError):
                seen = json.loads((self._folder / _FIRST_RUN).read_text())
        reports = self._read()
        fields = ("category", "kind", "kernel", "message")
        simulation: Simulation = {
            "launches": sum(report["launches"] for report in reports),
            "instructions": sum(report["instructions"] for report in reports),
            "cpu_seconds": sum(report["cpu_seconds"] for report in reports),
            "running": next((report["running"] for report in reports if report["running"]), None),
            "findings": [
                {name: finding[name] for name in fields}
                for report in reports
                for finding in report["findings"]
            ],
        }
        return {**seen, "simulation": {**simulation, **seen.get("simulation", {})}}

    def _read(self) -> list[Any]:
        reports = []
        for path in sorted(self._folder.glob("*.json")):
            with contextlib.suppress(OSError, ValueError):
                reports.append(json.loads(path.read_text()))
        return reports


def nudged_runs(first: Observation, run: Callable[[], list[Any]], limits: Limits) -> Observation:
    """Run again with approximate instructions at each end of their error bounds, if any were executed."""
    report = json.loads(_State.driver.tvm_matrix_sim_report())
    approximate = any(finding["kind"] == "approximate" for finding in report["findings"])
    if not approximate or report["cpu_seconds"] > limits["seconds"] * _WORTH_REPEATING:
        return {}
    # The repeats must not change the report, and may crash.
    Path(os.environ.pop(_PREFIX + "REPORTS"), _FIRST_RUN).write_text(json.dumps(first))
    nudged = []
    for direction in (1, -1):
        _set("APPROXIMATE", direction)
        nudged.append(run())
    return {"simulation": {"nudged": [outputs for outputs in nudged if outputs != first["outputs"]]}}
