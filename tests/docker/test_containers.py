import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from docker.context import ContextAPI

from tests.docker.tools import containers_of, wait_for, write_relax_case
from tests.support import COMMAND, RELAX_BUILD, RELAY_BUILD, environment, read_cells, tvm_matrix
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.containers.engine import TAG_LABEL, Engine
from tvm_matrix.errors import Broken
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import select_cases

pytestmark = [pytest.mark.docker, pytest.mark.tvm]
KINDS = ("bugs/min-", "sign-nan", "int-div-runtime-zero", "parse-printed", "pow-int")


def lab_with_tasks(folder, progress=None):
    settings = Settings(backend="docker", jobs=1, keep_warm=True)
    tasks = plan(select_cases([folder.name], "", [folder]), [RELAX_BUILD], ["relax"], ["cpu"])
    return Lab(select_builds([RELAX_BUILD]), settings, progress), tasks


def outcomes_on_both_backends(build, *kinds):
    seen = {}
    for backend in ("local", "docker"):
        selection = ["--suite=bugs", *(f"-k{kind}" for kind in kinds), "--target=cpu", f"--tvm={build}"]
        tvm_matrix("run", *selection, f"--backend={backend}", f"--out={backend}")
        [used] = json.loads(Path(backend, "results.json").read_text())["builds"]
        assert used["backend"] == backend
        seen[backend] = {key: cell["outcome"] for key, cell in read_cells(Path(backend)).items()}
    return seen["local"], seen["docker"]


def test_reports_of_each_kind_give_the_same_outcomes_as_locally():
    local, contained = outcomes_on_both_backends(RELAX_BUILD, *KINDS)
    assert contained == local
    assert {"pass", "wrong"} <= set(contained.values())


@pytest.mark.long
def test_relay_gives_the_same_outcomes_as_locally_and_can_tune():
    local, contained = outcomes_on_both_backends(RELAY_BUILD, *KINDS, "gemm-4x4-tune")
    assert contained == local
    assert contained["bugs/gemm-4x4-tune", RELAY_BUILD, "relay", "cpu"] == "pass"
    assert "error" in contained.values()


def test_a_case_is_sealed_off_from_the_host(engine, image, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("of the host")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "listener": f"import socket; socket.create_connection({listener.getsockname()}, 5)",
            "host-file": f"open({str(secret)!r})",
            "own-root": "open('/var/tmp/left-behind', 'w')",
            "control": "import os, socket; open('scratch', 'w'); assert os.getuid(); "
            "assert [name for _, name in socket.if_nameindex()] == ['lo']",
        }
        for name, attempt in attempts.items():
            write_relax_case(tmp_path / "mine" / name, attempt)
        lab, tasks = lab_with_tasks(tmp_path / "mine")
        with lab:
            observed = {key.case: seen for key, seen in lab.observe(tasks).items()}
            [container] = containers_of(engine, os.getpid())
            details = engine.api.inspect_container(container["Id"])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert observed["mine/control"].ending == "returned"
    assert "Connection refused" in observed["mine/listener"].model_dump_json()
    assert "No such file" in observed["mine/host-file"].model_dump_json()
    assert "Read-only file system" in observed["mine/own-root"].model_dump_json()
    host = details["HostConfig"]
    assert (host["NetworkMode"], host["CapDrop"], host["LogConfig"]["Type"]) == ("none", ["ALL"], "none")
    assert host["Memory"] > Settings().memory_mib << 20 and host["PidsLimit"] > 0
    assert not details["Mounts"] and not containers_of(engine, os.getpid())


def test_a_container_killed_in_mid_run_costs_no_cell(engine, image, tmp_path):
    for number in range(3):
        write_relax_case(tmp_path / "mine" / f"case-{number}", "import time; time.sleep(2)")
    finished, used = [], []

    class Killer(Progress):
        def finished(self, key, ran):
            finished.append(key)
            used.extend(found["Id"] for found in containers_of(engine, os.getpid()))
            if len(finished) == 1:
                threading.Timer(0.3, engine.api.kill, used[:1]).start()

    lab, tasks = lab_with_tasks(tmp_path / "mine", Killer())
    with lab:
        cells = judge_record(lab.record(tasks)).cells
    assert [cell.outcome for cell in cells] == ["pass"] * 3
    assert len(finished) == 3 and len(set(used)) == 2
    assert not containers_of(engine, os.getpid())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_the_host(engine, image, tmp_path, ending):
    write_relax_case(tmp_path / "mine" / "slow", "import time; time.sleep(600)")
    options = ["--cases=mine", "--suite=mine", f"--tvm={RELAX_BUILD}", "--backend=docker", "--target=cpu"]
    with subprocess.Popen([*COMMAND, "run", *options], env=environment()) as host:
        try:
            wait_for(lambda: [one for one in containers_of(engine, host.pid) if one["State"] == "running"])
        finally:
            host.send_signal(ending)
    wait_for(lambda: not containers_of(engine, host.pid), 60)


def test_a_container_that_was_never_started_does_not_outlive_the_host(engine, base):
    dying = f"""
import os
from tvm_matrix.environments.containers.container import Container
from tvm_matrix.environments.containers.engine import Engine
engine = Engine()
Container(engine).create({base!r}, ["true"], {{}}, engine.api.create_host_config())
print(flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", dying], env=environment(), **pipes) as host:
        host.stdout.readline()
        assert [found["State"] for found in containers_of(engine, host.pid)] == ["created"]
        assert "Nothing to remove" in tvm_matrix("clean", "--only=containers", "--dry-run").stdout
        host.kill()
    wait_for(lambda: not containers_of(engine, host.pid), 60)


def test_auto_uses_a_container_and_cuda_cells_do_without_a_gpu(image, tmp_path):
    tvm_matrix("run", "--suite=bugs", "-k", "control-add", f"--tvm={RELAX_BUILD}", "--out=out")
    [build] = json.loads(Path("out/results.json").read_text())["builds"]
    assert (build["backend"], build["location"]) == (
        "docker",
        f"docker://tvm-matrix:{image.labels[TAG_LABEL]}",
    )
    cuda = read_cells(tmp_path / "out")["bugs/control-add", RELAX_BUILD, "relax", "cuda"]
    assert cuda["outcome"] == ("pass" if build.get("gpu") else "compiled")
    if not build.get("gpu"):
        assert (
            read_cells(tmp_path / "out")["bugs/control-add", RELAX_BUILD, "relax", "cuda-sim"]["outcome"]
            == "pass"
        )


def test_the_current_context_names_the_engine(engine, tmp_path, monkeypatch):
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setenv("DOCKER_CONTEXT", "stopped")
    with pytest.raises(Broken, match="no context named stopped"):
        Engine()
    ContextAPI.create_context("stopped", host=f"unix://{tmp_path}/no.sock")
    with pytest.raises(Broken, match="No such file"):
        Engine()


def test_a_reports_script_runs_in_a_container_with_its_files_and_packages(image, tmp_path):
    (tmp_path / "secret.txt").write_text("of the host")
    (tmp_path / "relu.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[2] a) => (float[2] out) { out = Relu(a) }'
    )
    (tmp_path / "bug.py").write_text(
        "import os, numpy, onnx.parser, onnxruntime, tabulate, tvm\n"
        "from tvm.relax.frontend.onnx import from_onnx\n"
        "module = from_onnx(onnx.parser.parse_model(open('relu.onnxtxt').read()))\n"
        "machine = tvm.relax.VirtualMachine(tvm.compile(module, 'llvm'), tvm.cpu())\n"
        "machine['main'](tvm.runtime.tensor(numpy.float32([1, 'nan'])))\n"
        f"print('The host shows:', os.path.exists({str(tmp_path)!r}))\n"
    )
    said = tvm_matrix("try", "bug.py", f"--tvm={RELAX_BUILD}", "--with=tabulate", "--budget=0", "--out=out")
    assert "The host shows: False" in said.stdout
    outcomes = {key[0]: cell["outcome"] for key, cell in read_cells(tmp_path / "out").items()}
    assert outcomes == {"try/bug": "wrong", "try/bug+model": "wrong"}
    assert json.loads(Path("out", "results.json").read_text())["builds"][0]["backend"] == "docker"
