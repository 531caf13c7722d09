"""Compiles every CUDA source of the default run with the lean headers and the stock ones, and compares."""

import argparse
import base64
import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tvm_matrix import simulator
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.files import PACKAGE
from tvm_matrix.model import DEFAULT_SECONDS
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.probe_client import Limits, Request
from tvm_matrix.runner.settings import DEFAULT_CUDA_ARCH, DEFAULT_MEMORY_MIB
from tvm_matrix.suites.select import select_cases

DRIVER = Path(__file__).with_name("lean_headers_driver.py")


def measure(build: str, every: int, folder: Path) -> None:
    installed = LocalBackend().provision(catalog()[build], None, print)
    assert isinstance(installed, LocalEnvironment)
    requests = [
        Request(
            program=task.case.program,
            frontend=task.frontend,
            target=task.target,
            limits=Limits(seconds=DEFAULT_SECONDS, memory_bytes=DEFAULT_MEMORY_MIB << 20),
            cuda_arch=DEFAULT_CUDA_ARCH,
            warm=True,
        ).model_dump(mode="json")
        for task in plan(select_cases(), [build], ["relax"], ["cuda-sim"])[::every]
    ]
    libraries = {name: base64.b64encode(data).decode() for name, data in simulator.libraries().items()}
    shutil.copytree(PACKAGE / "probe", folder / "tvm_matrix_probe")
    shutil.copy(DRIVER, folder)
    print(build, flush=True)
    work = json.dumps({"requests": requests, "libraries": libraries})
    command = [str(installed.python), DRIVER.name]
    subprocess.run(command, input=work, text=True, env=installed.env, cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", default=["0.25", "0.26", "0.27"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="Take every Nth cell.")
    arguments = parser.parse_args()
    for build in arguments.builds:
        with TemporaryDirectory() as folder:
            measure(build, arguments.every, Path(folder))


if __name__ == "__main__":
    main()
