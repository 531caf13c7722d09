"""What isolation costs: the same conformance cases through four drivers, on a Relay and a Relax build."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from matrix.catalog.builds import catalog
from matrix.environments.local import LocalBackend, LocalEnvironment
from matrix.files import PACKAGE
from matrix.judge.outcome import decide
from matrix.model import Case, Frontend, Observation
from matrix.store.folder import read_results
from matrix.suites.select import select_cases

BUILDS: dict[Frontend, str] = {"relax": "0.27", "relay": "0.19-xtc"}
DRIVER = Path(__file__).with_name("isolation_driver.py")


def timed(command: Sequence[object], env: Mapping[str, str] | None = None, cwd: Path | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=env, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return time.perf_counter() - start


def measure(frontend: Frontend, keyword: str, fresh_every: int, folder: Path) -> None:
    build = BUILDS[frontend]
    cases = select_cases(["conformance"], keyword)
    installed = LocalBackend().provision(catalog()[build], None, print)
    assert isinstance(installed, LocalEnvironment)
    shutil.copytree(PACKAGE / "probe", folder / "tvm_matrix_probe")
    shutil.copy(DRIVER, folder)
    for index, case in enumerate(cases):
        (folder / f"{index}.case").write_text(case.program.model_dump_json())
    plugins = ["pip", "install", "--quiet", f"--python={installed.python}", f"--target={folder / 'plugins'}"]
    # pytest-forked 1.7.5 fails every test under pytest 9.2.
    timed([find_uv_bin(), *plugins, "pytest-forked", "pytest<9"])
    env = {**installed.env, "PYTHONPATH": str(folder / "plugins"), "FRONTEND": frontend}

    def ours(*more: str) -> float:
        chosen = [
            "-k",
            keyword,
            f"--tvm={build}",
            f"--frontend={frontend}",
            "--target=cpu",
            "--backend=local",
        ]
        return timed(
            [
                sys.executable,
                "-m",
                "matrix",
                "run",
                "--suite=conformance",
                *chosen,
                *more,
                f"--out={folder / 'out'}",
            ]
        )

    def plain(*indexes: int) -> float:
        return timed([installed.python, DRIVER.name, *indexes], env, folder)

    plain(0)  # so that every driver finds the build's bytecode written
    sampled = range(0, len(cases), fresh_every)
    seconds = {"a fresh process per case": sum(map(plain, sampled)) * len(cases) / len(sampled)}
    alone = {cases[index].info.id: _outcome(cases[index], folder / f"{index}.seen") for index in sampled}
    seconds["pytest-forked"] = timed([installed.python, "-m", "pytest", "--forked", DRIVER.name], env, folder)
    seconds["one warm process"] = plain(*range(len(cases)))
    seconds["tvm-matrix, one job"] = ours("--no-cache", "--jobs=1")
    forked = {cell.case: cell.outcome for cell in read_results(folder / "out").cells}
    seconds["tvm-matrix, two jobs"] = ours("--no-cache", "--jobs=2")

    print(f"\n{frontend.title()} on {build}, {len(cases)} cases")
    for name, total in seconds.items():
        ratio = total / seconds["tvm-matrix, one job"]
        print(f"  {name:26} {1000 * total / len(cases):6.0f} ms a case  {ratio:5.2f}×")
    differing = [name for name, outcome in alone.items() if forked[name] != outcome]
    print(f"  {len(differing)} of {len(alone)} verdicts differ from a fresh process's", *differing)


def _outcome(case: Case, seen: Path) -> str:
    return decide(case.info, case.expectation, Observation(**json.loads(seen.read_text()))).outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="1.12/test_re", help="the conformance cases to run")
    parser.add_argument("--frontend", choices=BUILDS, action="append")
    parser.add_argument("--fresh-every", type=int, default=20, help="give every Nth case a fresh process")
    arguments = parser.parse_args()
    for frontend in arguments.frontend or BUILDS:
        with TemporaryDirectory() as folder:
            measure(frontend, arguments.k, arguments.fresh_every, Path(folder))
    helping = min(timed([sys.executable, "-m", "matrix", "--help"]) for _ in range(5))
    print(f"\n--help: {helping:.2f} s; load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
