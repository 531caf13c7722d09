"""What ends a command early gives one line."""

import ctypes
import json
import os
import subprocess
import sys

import pytest

from tests import made
from tests.support import COMMAND, environment, write_case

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
