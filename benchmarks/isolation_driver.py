"""Runs cases inside a build with no supervision: as a script, or as pytest tests. See isolation.py."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from tvm_matrix_probe import sandbox

HERE = Path(__file__).absolute().parent
sandbox.enter(tempfile.mkdtemp(dir=HERE))

from tvm_matrix_probe import execute, stages  # noqa: E402 - after the sandbox has set TVM's variables

# Imported before pytest forks, as a test file's own imports would be.
execute.frontends.load(os.environ["FRONTEND"])


def observe(index: int) -> str:
    request = {
        "program": json.loads((HERE / f"{index}.case").read_text()),
        "frontend": os.environ["FRONTEND"],
        "target": "cpu",
        "timed": None,
        "installation": None,
    }
    progress = stages.Stages(bytearray(stages.SHARED_BYTES))
    seen = execute.execute(request, progress)
    return json.dumps({"stage": progress.current, **seen})


def test_case(index: int) -> None:
    observe(index)


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("index", range(len(list(HERE.glob("*.case")))))


if __name__ == "__main__":
    for number in sys.argv[1:]:
        (HERE / f"{number}.seen").write_text(observe(int(number)))
