import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.environments.packages import declare, write_channel, write_wheel
from tests.support import environment
from tvm_matrix.catalog.locks import lock_of
from tvm_matrix.environments.added_packages import folder_with
from tvm_matrix.environments.choice import choose_backend
from tvm_matrix.errors import Broken, Unavailable
from tvm_matrix.files import cache_folder

pytestmark = [pytest.mark.tvm, pytest.mark.usefixtures("own_folder")]

HERE = f'python = "{sys.version_info.major}.{sys.version_info.minor}"'


def toy(source='wheels = ["toy"]', python=HERE):
    return declare(f"[builds.toy]\n{source}\n{python}\nrequires = []", "toy")


def provision(build, said=None, backend="local"):
    return choose_backend(backend, None).provision(build, None, (said if said is not None else []).append)


def evaluate(installed, code="import toy; print(toy.ANSWER)"):
    return subprocess.run([installed.python, "-c", code], capture_output=True, text=True).stdout.strip()


def folders():
    return [path for path in cache_folder().glob("environments/*") if path.is_dir()]


def test_a_private_index_is_locked_on_first_use_and_its_password_is_not_kept(index):
    index.add()
    assert evaluate(provision(toy())) == "1"
    assert not [
        path for path in cache_folder().rglob("*.*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]
    index.add(version="2.0", code="ANSWER = 2")
    index.requests.clear()
    assert evaluate(provision(toy())) == "1"
    assert index.requests == []


def test_pips_configuration_file_is_honoured(index, monkeypatch):
    index.add()
    Path("pip.conf").write_text(f"[global]\nindex_url = {index.url}\nfind-links = /not/there\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    monkeypatch.delenv("PIP_INDEX_URL")
    assert evaluate(provision(toy())) == "1"


@pytest.mark.parametrize("kind", ["file", "folder", "url", "index"])
def test_wheels_from(kind, index, monkeypatch):
    wheel = index.add() if kind in ("url", "index") else write_wheel(Path("dist"))
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}empty/")
    source = {
        "file": f'wheels = ["{wheel}"]',
        "folder": 'wheels = ["toy"]\nfind_links = ["dist"]',
        "url": f'wheels = ["{index.url}toy/{wheel.name}"]',
        "index": f'wheels = ["toy"]\nindex = "{index.url}"',
    }
    build = toy(source[kind])
    assert evaluate(provision(build)) == "1"
    assert "hunter2" not in build.info().model_dump_json()


def test_a_rebuilt_wheel_is_another_install(index):
    source = f'wheels = ["{write_wheel(Path("dist"))}"]'
    first = provision(toy(source))
    write_wheel(Path("dist"), code="ANSWER = 22")
    second = provision(toy(source))
    assert (evaluate(second), second.key != first.key) == ("22", True)


@pytest.mark.parametrize(("fault", "said"), [("gone", "404"), ("changed", "(?i)hash mismatch")])
def test_a_failed_download_leaves_nothing_and_the_next_try_works(index, fault, said):
    wheel = index.add()
    build, whole = toy(), wheel.read_bytes()
    lock_of(build)
    wheel.unlink()
    if fault == "changed":
        index.add(code="ANSWER = 'tampered'")
    with pytest.raises(Broken, match=said) as failure:
        provision(build)
    assert "hunter2" not in str(failure.value)
    assert folders() == []
    index.add().write_bytes(whole)
    assert evaluate(provision(build)) == "1"


def test_an_install_that_was_killed_is_made_again(index):
    index.add()
    build = toy()
    dying = """
import os
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments import local
local.install_wheels = lambda *_: os._exit(9)
local.LocalBackend().provision(select_builds(["toy"])[0], None, print)
"""
    assert subprocess.run([sys.executable, "-c", dying], env=environment()).returncode == 9
    [half_made] = folders()
    assert choose_backend("local", None).pending_work(build, None)
    assert evaluate(provision(build)) == "1"
    assert not half_made.exists()


def test_installs_at_once_make_one_environment(index):
    index.add()
    build, said = toy(), []
    with ThreadPoolExecutor() as pool:
        installed = list(pool.map(lambda _: provision(build, said), range(3)))
    assert [evaluate(each) for each in installed] == ["1"] * 3
    assert said == ["Installed toy."]


def test_an_untested_binary_that_is_gone_is_unavailable_and_not_asked_for_again(index):
    build = toy(f'wheels = ["{index.url}toy-1.0-py3-none-any.whl"]\ntested = false')
    for asked in (True, False):
        index.requests.clear()
        with pytest.raises(Unavailable, match=r"(?s)untested.*--tvm toy=/path/to/python.*404"):
            provision(build)
        assert bool(index.requests) == asked


def test_an_extra_that_the_lock_lacks_is_unavailable(index):
    index.add()
    with pytest.raises(Unavailable, match="has no torch"):
        choose_backend("local", None).provision(toy(), "torch", print)


def test_auto_goes_local_and_says_why_once(index):
    index.add()
    backend, said = choose_backend("auto", None), []
    assert [backend.provision(toy(), None, said.append).backend for _ in range(2)] == ["local"] * 2
    assert [line for line in said if "engine does not answer" in line] == said[:1]


def test_auto_does_not_wait_for_a_silent_engine(index, monkeypatch):
    index.add()
    build = toy()
    provision(build)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        started = time.monotonic()
        assert provision(build, backend="auto").backend == "local"
        assert time.monotonic() - started < 15


def test_docker_never_falls_back_but_an_install_is_local(index):
    index.add()
    with pytest.raises(Broken, match="engine does not answer"):
        provision(toy(), backend="docker")
    assert folders() == []
    assert provision(toy(f'install = "{sys.executable}"'), backend="docker").backend == "local"


@pytest.mark.parametrize("backend", ["auto", "local"])
def test_an_image_is_unavailable_without_docker(backend):
    with pytest.raises(Unavailable, match="needs Docker"):
        provision(toy('image = "team/tvm:1"'), backend=backend)


def test_a_python_that_the_machine_lacks_comes_from_conda_forge(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path))
    said = []
    installed = provision(toy(f'wheels = ["{write_wheel(Path("dist"))}"]', 'python = "3.7"'), said)
    assert "conda-forge" in said[0]
    assert evaluate(installed, "import ssl, sys, toy; print(sys.version_info[:2])") == "(3, 7)"


def test_conda_packages_with_wheels_on_top():
    package = write_channel(Path("channel"), "ANSWER = 40")
    source = f'conda = ["potted"]\nchannels = ["./channel"]\nwheels = ["{write_wheel(Path("dist"))}"]'
    build, whole = toy(source, 'python = "3.10"'), package.read_bytes()
    lock_of(build)
    package.write_bytes(whole + b"tampered")
    with pytest.raises(Broken, match="does not have the hash"):
        provision(build)
    package.write_bytes(whole)
    code = "import potted, sys, toy; print(potted.ANSWER + toy.ANSWER, sys.version_info[:2])"
    assert evaluate(provision(build), code) == "41 (3, 10)"


@pytest.mark.parametrize("kept_bytes", [0, 70])
def test_a_damaged_lock_of_a_scripts_packages_is_made_again(index, kept_bytes):
    index.add()
    arguments = ["toy"], toy(), f"{sys.version_info.major}.{sys.version_info.minor}", {}, print
    folder = folder_with(*arguments)
    [lock] = cache_folder().glob("locks/packages-*.txt")
    lock.write_bytes(lock.read_bytes()[:kept_bytes])
    assert folder and folder_with(*arguments) == folder


def test_an_emptied_lock_of_a_build_is_made_again(index):
    index.add()
    text = lock_of(toy()).text
    [lock] = cache_folder().glob("locks/toy-*.txt")
    lock.write_text("")
    assert lock_of(toy()).text == text
