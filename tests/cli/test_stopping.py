"""What ends a command early gives one line."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import onnx
import pytest

from tests import made
from tests.support import COMMAND, environment, write_case
from tvm_matrix.files import cache_folder

_PR_CAPBSET_DROP, _FILE_OVERRIDES = 24, (1, 2)
INTERRUPTED_AT_IMPORT = """
import os, runpy, sys
sys.addaudithook(lambda event, what: event == "import" and what[0] == {!r} and os.kill(os.getpid(), 2))
runpy.run_module("tvm_matrix", run_name="__main__")
"""


def as_a_plain_user():
    # Root reads every folder until it gives that up. For anybody else this does nothing.
    for capability in _FILE_OVERRIDES:
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)


@pytest.mark.parametrize("arguments", [["report", "own/shut/run"], ["plan", "--suite=own", "--cases=own"]])
def test_an_unreadable_folder(tmp_path, own_folder, arguments):
    write_case(tmp_path / "own" / "open", script_py="")
    (tmp_path / "own" / "shut").mkdir(mode=0)
    done = subprocess.run(
        [*COMMAND, *arguments], env=environment(), preexec_fn=as_a_plain_user, capture_output=True, text=True
    )
    os.rmdir(tmp_path / "own" / "shut")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "own/shut" in done.stderr
    assert "Permission denied" in done.stderr


@pytest.mark.parametrize("module", ["typer", "pydantic"])
def test_an_early_ctrl_c(own_folder, module):
    command = [sys.executable, "-c", INTERRUPTED_AT_IMPORT.format(module), "report", "."]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr[:8], done.stderr.count("\n")) == (130, "Stopped.", 1), done.stderr


def test_a_repeated_k_chooses_the_cases_of_each(tmp_path, own_folder):
    for name in ("one", "two", "three"):
        write_case(tmp_path / "own" / name, 'title = "t"\nfrontends = ["relax"]', script_py="")
    plan = ("plan", "--tvm=0.27", "--cases=own", "--suite=own", "-k", "one", "-k", "own/o", "-k")
    assert json.loads(made.command(*plan, "two"))["jobs"][0]["cells"] == 2
    assert "'four' matches no case" in made.command(*plan, "four", status=2)


def test_a_full_disk_under_the_output_is_one_line(tmp_path):
    (tmp_path / "a.py").write_text("import tvm\ntvm.nd.array")
    with open("/dev/full", "w") as full:
        arguments = [*COMMAND, "scan", tmp_path, "--tvm=0.27", "--json"]
        done = subprocess.run(arguments, env=environment(), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        3,
        "error: Could not write the output: No space left on device\n",
    )


@pytest.mark.tvm
def test_an_interrupted_try_leaves_no_temporary_file(tmp_path):
    scratch, started = tmp_path / "tmp", tmp_path / "started"
    scratch.mkdir()
    weights = onnx.numpy_helper.from_array(np.random.default_rng().random(2**19, "float32"), "w")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[524288] x) => (float[524288] y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(weights)
    with zipfile.ZipFile(tmp_path / "bug.zip", "w") as attachment:
        attachment.writestr("a.onnx", model.SerializeToString())
        attachment.writestr("b.py", f"import time, tvm\nopen({str(started)!r}, 'w')\ntime.sleep(170)\n")
    before = set(cache_folder().glob("weights/*"))
    options = "--tvm=0.27", "--backend=local", "--target=cpu", "--budget=0", f"--out={tmp_path / 'out'}"
    host = subprocess.Popen(
        [*COMMAND, "try", tmp_path / "bug.zip", *options], env=environment(TMPDIR=scratch)
    )
    while not started.exists() and host.poll() is None:
        time.sleep(0.05)
    ours = set(cache_folder().glob("weights/*")) - before
    assert ours and list(scratch.rglob("b.py"))
    host.send_signal(signal.SIGINT)
    assert host.wait(30) == 130
    assert not list(scratch.iterdir())
    assert not all(path.exists() for path in ours)
