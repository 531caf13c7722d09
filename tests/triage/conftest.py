import pytest

from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.runner.lab import Lab

# Inputs for `try`, some of which are named as tests.
collect_ignore = ["reports", "kinds"]


@pytest.fixture(scope="module")
def helper():
    with Isolated() as isolated:
        yield isolated


@pytest.fixture(scope="module")
def shared_probes():
    """Starting a probe takes longer than most of these tests, so commands run in-process and share them."""
    observers, start = {}, Lab.__init__

    def start_shared(lab, *arguments):
        start(lab, *arguments)
        lab._observers = observers

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Lab, "__init__", start_shared)
        patch.setattr(Lab, "__exit__", lambda *_: None)
        yield
    for observer in observers.values():
        observer.install.close()
