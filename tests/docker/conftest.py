"""A real engine, a base image made with debootstrap, and a real registry on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile

import docker
import platformdirs
import pytest
from filelock import FileLock

from tests.docker.tools import BASE, wait_for
from tests.support import RELAX_BUILD, tvm_matrix


def lacking(what):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"The Docker tests need {what}.")
    pytest.skip(f"needs {what}")


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or lacking(f"{name}: run .ci/install-docker-tools")


@pytest.fixture(scope="session")
def kept():
    """A folder for downloads that stay between runs."""
    return platformdirs.user_cache_path("tvm-matrix-tests", ensure_exists=True)


@pytest.fixture(scope="session")
def engine():
    try:
        return docker.from_env(timeout=600)
    except docker.errors.DockerException as error:
        lacking(f"a Docker engine ({error})")


@pytest.fixture(scope="session")
def base(engine, kept):
    """Debian with no Python and no compiler."""
    tarball = kept / "bookworm.tar"
    with FileLock(kept / "base.lock"):
        if not engine.images.list(BASE):
            if not tarball.exists():
                _debootstrap(tarball)
            engine.api.import_image(str(tarball), *BASE.split(":"))
    return BASE


def _debootstrap(tarball):
    debootstrap, as_root = program("debootstrap"), ["sudo", "-n"] if os.geteuid() else []
    if as_root and not (shutil.which("sudo") and subprocess.run([*as_root, "true"]).returncode == 0):
        lacking("root, or sudo with no password, to run debootstrap once")
    root, draft = tempfile.mkdtemp(dir=tarball.parent), tarball.with_suffix(".part")
    try:
        subprocess.run([*as_root, debootstrap, "--variant=minbase", "bookworm", root], check=True)
        with draft.open("wb") as file:
            pack = ["tar", "-C", root, "--exclude=*.deb", "-c", "."]
            subprocess.run([*as_root, "chmod", "755", root], check=True)
            subprocess.run([*as_root, *pack], stdout=file, check=True)
        draft.rename(tarball)
    finally:
        subprocess.run([*as_root, "rm", "-rf", "--one-file-system", root])


@pytest.fixture(autouse=True)
def own_settings(base, kept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TVM_MATRIX_BASE_IMAGE", base)
    for name in ("TVM_MATRIX_CONFIG", "TVM_MATRIX_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    # One test removes an image that others use, so they take turns even under pytest-xdist.
    with FileLock(kept / "turn.lock"):
        yield


@pytest.fixture
def image(engine, own_settings):
    """The image of the Relax build."""
    return engine.images.get(tvm_matrix("build", f"--tvm={RELAX_BUILD}").stdout.split()[-1])


@pytest.fixture
def registry(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = tmp_path / "registry.yml"
    settings.write_text(
        f"version: 0.1\nhttp: {{addr: '127.0.0.1:{port}'}}\n"
        f"storage: {{filesystem: {{rootdirectory: '{tmp_path / 'registry'}'}}}}\n"
    )

    def answers():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = [program("docker-registry"), "serve", settings]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(answers)
            yield f"127.0.0.1:{port}/team"
        finally:
            server.kill()
    shutil.rmtree(tmp_path / "registry", ignore_errors=True)
