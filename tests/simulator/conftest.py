import os
from pathlib import Path

import pytest

from tests.simulator.device import Device
from tvm_matrix import simulator


@pytest.fixture(scope="session")
def device(tmp_path_factory):
    """The libraries that users get, or a driver that was built with sanitisers."""
    folder = tmp_path_factory.mktemp("simulator")
    for name, content in simulator.libraries().items():
        (folder / name).write_bytes(content)
    if other := os.environ.get("SIMULATOR_DRIVER"):
        (folder / "libcuda.so.1").write_bytes(Path(other).read_bytes())
    return Device(folder)


@pytest.fixture
def setting(monkeypatch):
    return lambda name, value: monkeypatch.setenv(f"TVM_MATRIX_SIM_{name}", str(value))
