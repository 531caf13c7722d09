"""Times what TVM's docs advise for a slow model, on Relax and on Relay, for docs/leaving-relay.md."""

import argparse
import base64
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend, LocalEnvironment
from tvm_matrix.suites.select import select_cases
from tvm_matrix.values import from_value

DRIVER = Path(__file__).with_name("remedies_driver.py")
BUILDS = {"relax": "0.27", "relay": "0.19-xtc"}


def measure(keyword: str, frontend: str, trials: int) -> None:
    installed = LocalBackend().provision(catalog()[BUILDS[frontend]], None, print)
    assert isinstance(installed, LocalEnvironment)
    (case,) = select_cases(["networks"], keyword)
    with TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(base64.b64decode(case.program.model))
        np.savez(Path(folder, "inputs"), **{one.name: from_value(one.value) for one in case.program.inputs})
        np.save(Path(folder, "expected"), from_value(case.expectation.outputs[0]))
        print(f"{case.info.id} on {BUILDS[frontend]}", flush=True)
        env = {**installed.env, "HOME": folder, "TVM_NUM_THREADS": "1", "TOPHUB_LOCATION": "NONE"}
        subprocess.run([installed.python, DRIVER, frontend, str(trials)], env=env, cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["bert", "resnet-18"])
    parser.add_argument("--frontend", choices=BUILDS)
    parser.add_argument("--trials", type=int, default=8, help="For each kernel.")
    given = parser.parse_args()
    for keyword in given.networks:
        for frontend in [given.frontend] if given.frontend else BUILDS:
            measure(keyword, frontend, given.trials)


if __name__ == "__main__":
    main()
