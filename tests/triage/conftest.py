import pytest

from matrix.suites.isolated import Isolated


@pytest.fixture(scope="module")
def helper():
    with Isolated() as isolated:
        yield isolated
