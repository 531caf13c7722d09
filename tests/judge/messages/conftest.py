import pytest

from benchmarks.messages import load
from tvm_matrix.judge.messages import assess


@pytest.fixture(scope="session")
def labelled():
    return load()


@pytest.fixture(scope="session")
def real(labelled):
    """Real captures by id."""
    return {item.entry.id: item.entry for item in labelled}


@pytest.fixture(scope="session")
def assessed(real):
    return lambda id: assess(real[id].capture, real[id].facts)
