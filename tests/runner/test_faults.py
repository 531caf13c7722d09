"""Misbehaving cases and a failing host, on a real build. No fault may cost another cell its verdict."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import textwrap
import time
import uuid

import psutil
import pytest

from tests.support import COMMAND, RELAX_BUILD, environment, read_cells, tvm_matrix, write_case
from tvm_matrix.results.opening import read_record

pytestmark = pytest.mark.tvm

PROGRAM = """
import ctypes, os, signal, socket, subprocess, sys, time
import casekit, numpy
from tvm import relax

def build():
{action}
    return casekit.relax_module([], lambda builder: relax.const(1.0))
"""
EXPECTED = "import numpy\ndef expected(): return numpy.float32(1)"
SECRET = "hunter2-not-for-cases"
MARKER = f"left-behind-{uuid.uuid4().hex}"
SLEEPER = f"[sys.executable, '-c', 'import time; time.sleep(600)', '{MARKER}']"
LINGER = f"subprocess.Popen({SLEEPER}, start_new_session=%s)"

FAULTS = {
    "segfault": ("ctypes.string_at(0)", "crash"),
    "abort": ("os.abort()", "crash"),
    "exit": ("os._exit(0)", "crash"),
    "native-hang": (
        "signal.pthread_sigmask(signal.SIG_BLOCK, range(1, 32)); ctypes.PyDLL(None).sleep(999)",
        "timeout",
    ),
    "memory": ("hoard = [numpy.ones(10**7) for _ in range(40)]; time.sleep(9)", "crash"),
    "gigabyte": ("for _ in range(1024): os.write(1, b'x' * 2**20)", "pass"),
    "invalid-utf8": (r"os.write(2, b'\xff\xfe[red]<b>')", "pass"),
    "forged-answer": (r"print('\ntvm-matrix-probe {}')", "pass"),
    "closed-descriptors": ("os.closerange(0, 4096)", "pass"),
    "stdin": ("assert sys.stdin.read() == ''", "pass"),
    "children": (LINGER % True, "pass"),
    "kills-the-probe": (LINGER % False + "; os.kill(os.getppid(), 9); time.sleep(9)", "broken"),
    "own-home": (
        "assert os.getcwd() == os.environ['HOME']; assert not os.path.exists('x'); open('x', 'w')",
        "pass",
    ),
    "own-home-again": ("assert not os.path.exists('x'); open('x', 'w')", "pass"),
    "environment": ("print(os.environ, open('/proc/self/environ').read())", "pass"),
    "typo": ("undefined_name", "broken"),
    "removed-name": ("relax.Constant", "n/a"),
    "misspelt-name": ("relax.op.not_yet_invented", "broken"),
    "forked-pool": (
        "import multiprocessing; shared = numpy.ones(3 * 10**7)\n"
        "with multiprocessing.get_context('fork').Pool(6) as pool: pool.map(time.sleep, [1] * 6)",
        "pass",
    ),
}


def write_program(folder, action, toml='title = "t"'):
    # A comment of its own keeps each test's cells apart in the shared cache.
    source = PROGRAM.format(action=textwrap.indent(action, "    ")) + f"# {uuid.uuid4()}"
    write_case(folder, toml, relax_py=source, expected_py=EXPECTED)


def arguments(root, *more):
    chosen = ("--suite=mine", f"--tvm={RELAX_BUILD}", "--target=cpu", "--backend=local")
    return ["run", f"--cases={root / 'mine'}", f"--out={root / 'out'}", *chosen, *more]


def outcomes(root):
    return {key[0].removeprefix("mine/"): cell["outcome"] for key, cell in read_cells(root / "out").items()}


def survivors(matches, seconds=15):
    deadline = time.monotonic() + seconds
    while True:
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE and matches(process):
                    found.append(process)
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)


@pytest.fixture(scope="module")
def faulty_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = (
            f"try: socket.create_connection({listener.getsockname()}, 2); os.abort()\nexcept OSError: pass"
        )
        write_program(root / "mine" / "network", reach)
        for name, (action, outcome) in FAULTS.items():
            write_program(
                root / "mine" / name, action, 'title = "t"' + "\ntimeout = 1" * (outcome == "timeout")
            )
            write_program(root / "mine" / f"{name}-neighbour", "pass")
        tvm_matrix(*arguments(root, "--jobs=1", "--memory=1000"), status=3, API_TOKEN=SECRET)
    return root


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_costs_one_cell(faulty_run, name):
    seen = outcomes(faulty_run)
    assert (seen[name], seen[f"{name}-neighbour"]) == (FAULTS[name][1], "pass")


def test_what_is_kept_of_faults(faulty_run):
    seen = {
        key.case.removeprefix("mine/"): value
        for key, value in read_record(faulty_run / "out").observations.items()
    }
    assert (seen["segfault"].signal, seen["segfault"].stage) == ("SIGSEGV", "import")
    assert (seen["memory"].ending, seen["native-hang"].stage) == ("memory", "import")
    assert len(seen["gigabyte"].stdout) < 50_000
    assert "bytes left out" in seen["gigabyte"].stdout
    assert seen["invalid-utf8"].stderr == "\ufffd\ufffd[red]<b>"
    assert "TOPHUB_LOCATION" in seen["environment"].stdout
    assert SECRET not in seen["environment"].stdout
    assert '"<case>/relax.py"' in seen["typo"].raised.traceback
    assert not survivors(lambda process: MARKER in process.cmdline())


def test_no_case_reaches_a_listener_on_the_host(faulty_run):
    assert outcomes(faulty_run)["network"] == "pass"


def test_sockets_are_denied_where_there_are_no_namespaces(tmp_path):
    code = "import socket; from tvm_matrix.probe import sandbox; sandbox.confine_cell('x', True)"
    code += "; socket.socketpair(); print('local'); socket.socket()"
    done = subprocess.run(
        [COMMAND[0], "-c", code], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert (done.stdout, "Network is unreachable" in done.stderr) == ("local\n", True)


@pytest.mark.parametrize(
    "once", ["os.kill(os.getppid(), 9); time.sleep(9)", "time.sleep(60)"], ids=["probe killed", "stall"]
)
def test_a_passing_accident_is_not_reported(tmp_path, once):
    flag = str(tmp_path / "happened")
    write_program(tmp_path / "mine" / "a", f"if not os.path.exists({flag!r}): open({flag!r}, 'w'); {once}")
    tvm_matrix(*arguments(tmp_path, "--timeout=3"))
    assert outcomes(tmp_path) == {"a": "pass"}
    assert os.path.exists(flag)


def test_time_spent_waiting_for_a_core_is_not_a_timeout(tmp_path):
    crowd = """
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for _ in range(4):
    if not os.fork():
        while True: pass
start = time.process_time()
while time.process_time() < start + 0.8: pass
"""
    write_program(tmp_path / "mine" / "crowded", crowd)
    tvm_matrix(*arguments(tmp_path, "--timeout=2.5"))
    cell = next(iter(read_cells(tmp_path / "out").values()))
    assert (cell["outcome"], cell["seconds"]["import"] > 2.5) == ("pass", True)


def test_a_stopped_host_leaves_nothing_and_the_next_run_resumes(tmp_path):
    log, scratch = tmp_path / "started", tmp_path / "scratch"
    scratch.mkdir()
    log.touch()
    for index in range(12):
        write_program(
            tmp_path / "mine" / f"c{index}", f"open({str(log)!r}, 'a').write('{index} '); time.sleep(0.2)"
        )
    chance, stops = random.Random(7), (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
    for stop in stops:
        wanted = len(log.read_text().split()) + 2
        host = subprocess.Popen([*COMMAND, *arguments(tmp_path, "--jobs=1")], env=environment(TMPDIR=scratch))
        while len(log.read_text().split()) < wanted and host.poll() is None:
            time.sleep(0.02)
        time.sleep(chance.uniform(0, 0.3))
        host.send_signal(stop)
        assert host.wait(30) in (128 + stop, -signal.SIGKILL)
        assert not survivors(lambda process: str(scratch) in str(process.environ()))
        assert not list(scratch.iterdir())
    tvm_matrix(*arguments(tmp_path))
    assert list(outcomes(tmp_path).values()) == ["pass"] * 12
    # Each stop may cut off the one cell that was running.
    assert len(log.read_text().split()) <= 12 + len(stops)


def test_two_runs_share_a_cache_and_an_output_folder(tmp_path):
    for index in range(4):
        write_program(tmp_path / "mine" / f"c{index}", "pass")
    runs = [
        subprocess.Popen([*COMMAND, *arguments(tmp_path, "--jobs=1")], env=environment()) for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert list(outcomes(tmp_path).values()) == ["pass"] * 4
    assert len(read_record(tmp_path / "out").observations) == 4


def test_a_full_disk_keeps_the_last_report_and_blames_no_build(tmp_path):
    small = tmp_path / "out"
    small.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", small], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        write_program(tmp_path / "mine" / "first", "pass")
        write_program(tmp_path / "mine" / "filler", "open('big', 'wb').write(bytes(2**26))")
        tvm_matrix(*arguments(tmp_path, "--jobs=1"), status=3, TMPDIR=small)
        assert outcomes(tmp_path) == {"first": "pass", "filler": "broken"}
        write_program(tmp_path / "mine" / "filler", "pass")
        with pytest.raises(OSError, match="No space"):
            (small / "ballast").write_bytes(bytes(2**26))
        assert "No space left" in tvm_matrix(*arguments(tmp_path), status=3).stderr
        assert outcomes(tmp_path) == {"first": "pass", "filler": "broken"}
        (small / "ballast").unlink()
        assert "0 run now" in tvm_matrix(*arguments(tmp_path)).stdout
        assert outcomes(tmp_path) == {"first": "pass", "filler": "pass"}
    finally:
        subprocess.run(["umount", "--lazy", small], check=True)
