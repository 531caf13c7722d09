"""A reproducer is cut from the probe's own code."""

import subprocess
import sys

import pytest

from tests.triage.models import load_onnx, write_model
from tvm_matrix.model import LANES
from tvm_matrix.programs.onnx.reproducer import reproduce


@pytest.fixture(scope="module")
def subject(helper, tmp_path_factory):
    body = "(bfloat16[2] x) => (float[2] y) { y = Cast<to=1>(x) }"
    return load_onnx(helper, write_model(tmp_path_factory.mktemp("model"), body))


@pytest.mark.parametrize("lane", LANES, ids=str)
def test_it_defines_all_that_it_uses(subject, lane):
    script = reproduce(subject, lane, "Seen.", "sm_80").text
    lint = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--select=F821",
        "--target-version=py37",
        "-",
    ]
    done = subprocess.run(lint, input=script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "from ." not in script


def test_it_schedules_and_chooses_the_vm_as_a_cell_does(subject):
    scripts = {lane: reproduce(subject, lane, "Seen.", "sm_75").text for lane in LANES}
    assert all(name in scripts["relax", "cuda"] for name in ("DispatchSampling", "DispatchSortScan", "sm_75"))
    assert "def _needs_vm(module):" in scripts["relay", "cpu"]
