"""What isolation costs: the same conformance cases through four drivers, on a Relay and a Relax build."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from tvm_matrix import load
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.files import PACKAGE
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Frontend, Observation
from tvm_matrix.runner.plan import Shard, plan
from tvm_matrix.suites.select import select_cases

BUILDS: dict[Frontend, str] = {"relax": "0.27", "relay": "0.19-xtc"}
# A Relay case takes several times as long, so one case in this many runs.
PARTS: dict[Frontend, int] = {"relax": 1, "relay": 6}
DRIVER = Path(__file__).with_name("isolation_driver.py")


def timed(
    command: Sequence[object],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    may_crash: bool = False,
) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), env=env, cwd=cwd, capture_output=True, text=True, errors="replace"
    )
    crashed = done.returncode < 0 or "CRASHED with signal" in done.stdout
    if done.returncode and not (may_crash and crashed):
        sys.exit(f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return time.perf_counter() - start


class Drivers:
    """The ways to run one list of cases. Each returns seconds, start-up included."""

    def __init__(
        self, frontend: Frontend, keyword: str, parts: int, folder: Path, suite: str = "conformance"
    ) -> None:
        build = BUILDS[frontend]
        tasks = plan(
            select_cases([suite], keyword, to_make=Shard(1, parts).holds_case), [build], [frontend], ["cpu"]
        )
        self.cases = [task.case for task in tasks if Shard(1, parts).holds_case(task.key.case)]
        self._folder = folder
        self._run = (
            *("run", f"--suite={suite}", "-k", keyword, f"--shard=1/{parts}", f"--tvm={build}"),
            *(f"--frontend={frontend}", "--target=cpu", "--backend=local", "--no-cache", f"--out={folder}"),
        )
        installed = LocalBackend().provision(catalog()[build], None, print)
        assert isinstance(installed, LocalEnvironment)
        self._python = installed.python
        self._env = {**installed.env, "PYTHONPATH": str(folder / "plugins"), "FRONTEND": frontend}
        shutil.copytree(PACKAGE / "probe", folder / "tvm_matrix_probe")
        shutil.copy(DRIVER, folder)
        for index, case in enumerate(self.cases):
            (folder / f"{index}.case").write_text(case.program.model_dump_json())
        install = [find_uv_bin(), "pip", "install", f"--python={self._python}", f"--target={folder}/plugins"]
        # pytest-forked 1.7.5 fails every test under pytest 9.2.
        timed([*install, "--compile-bytecode", "pytest-forked", "pytest<9"])
        self.in_one_process([0])  # so that every driver finds the build's bytecode written

    def in_one_process(self, indexes: Sequence[int]) -> float:
        """After a crash, a new process takes the cases that are left."""
        seconds, left = 0.0, list(indexes)
        for path in map(self._seen, left):
            path.unlink(missing_ok=True)
        while left:
            seconds += timed([self._python, DRIVER.name, *left], self._env, self._folder, may_crash=True)
            left = [index for index in left if not self._seen(index).exists()][1:]
        return seconds

    def in_pytest(self) -> float:
        command = [self._python, "-m", "pytest", "--forked", DRIVER.name]
        return timed(command, self._env, self._folder, may_crash=True)

    def in_tvm_matrix(self, jobs: int) -> float:
        return timed([sys.executable, "-m", "tvm_matrix", *self._run, f"--jobs={jobs}"])

    def outcome(self, index: int) -> str:
        """Of the case's latest run outside tvm-matrix."""
        case, path = self.cases[index], self._seen(index)
        if not path.exists():
            return "crash"
        return decide(case.info, case.expectation, Observation.model_validate_json(path.read_text())).outcome

    def _seen(self, index: int) -> Path:
        return self._folder / f"{index}.seen"


def measure(frontend: Frontend, keyword: str, parts: int, fresh_every: int, folder: Path) -> None:
    drivers = Drivers(frontend, keyword, parts, folder)
    count = len(drivers.cases)
    sample = range(0, count, fresh_every)
    # The speed of a shared machine drifts, so the closest contest is run at one time, on a core each.
    with ThreadPoolExecutor() as beside:
        forked = beside.submit(drivers.in_pytest)
        fresh = sum(drivers.in_one_process([index]) for index in sample)
        alone = {drivers.cases[index].info.id: drivers.outcome(index) for index in sample}
        seconds = {"a fresh process per case": fresh * count / len(sample), "pytest-forked": forked.result()}
        limit = beside.submit(drivers.in_one_process, range(count))
        one_job = drivers.in_tvm_matrix(1)
        seconds |= {"one warm process": limit.result(), "tvm-matrix, one job": one_job}
    seconds["one job, other cores idle"] = drivers.in_tvm_matrix(1)
    seconds["tvm-matrix, two jobs"] = drivers.in_tvm_matrix(2)
    ours = {cell.case: cell.outcome for cell in load(folder).cells}

    print(f"\n{frontend.title()} on {BUILDS[frontend]}, {count} cases")
    for name, total in seconds.items():
        print(f"  {name:26} {1000 * total / count:6.0f} ms a case  {total / one_job:5.2f}×")
    differing = [name for name, outcome in alone.items() if ours[name] != outcome]
    print(
        f"  {len(differing)} of {len(alone)} verdicts differ from a fresh process's", *differing, flush=True
    )


def measure_ratio(frontend: Frontend, keyword: str, parts: int, folder: Path) -> None:
    drivers = Drivers(frontend, keyword, parts, folder)
    count = len(drivers.cases)
    with ThreadPoolExecutor() as beside:
        running = beside.submit(drivers.in_one_process, range(count))
        one_job, limit = drivers.in_tvm_matrix(1), running.result()
    each = f"{1000 * one_job / count:.0f} ms a case against {1000 * limit / count:.0f}"
    print(f"{frontend.title()}, {count} cases: {each}, {one_job / limit:.2f} times the limit", flush=True)
    ours = {cell.case: cell.outcome for cell in load(folder).cells}
    differing = [
        case.info.id for at, case in enumerate(drivers.cases) if ours[case.info.id] != drivers.outcome(at)
    ]
    print(f"  {len(differing)} verdicts differ", *differing, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="1.12/", help="the conformance cases to run")
    parser.add_argument("--frontend", choices=BUILDS, action="append")
    parser.add_argument("--whole", action="store_true", help="run every case on Relay too")
    parser.add_argument("--fresh-every", type=int, default=20, help="give every Nth case a fresh process")
    parser.add_argument("--ratio", action="store_true", help="only tvm-matrix beside one warm process")
    arguments = parser.parse_args()
    for frontend in arguments.frontend or BUILDS:
        with TemporaryDirectory() as folder:
            parts = 1 if arguments.whole else PARTS[frontend]
            if arguments.ratio:
                measure_ratio(frontend, arguments.k, parts, Path(folder))
            else:
                measure(frontend, arguments.k, parts, arguments.fresh_every, Path(folder))
    helping = min(timed([sys.executable, "-m", "tvm_matrix", "--help"]) for _ in range(5))
    print(f"\n--help: {helping:.2f} s; load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
