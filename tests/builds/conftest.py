import os

import pytest

from tests.builds.packages import Index


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """An empty cache, no matrix.toml and no Docker engine, so that no test touches the developer's."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("TVM_MATRIX_", "DOCKER_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index on loopback, named to pip's variable alone."""
    with Index(tmp_path / "index") as served:
        for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", served.url)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_NO_CACHE", "1")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield served
