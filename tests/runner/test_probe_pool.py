"""The probes of a build start together when it has work for several jobs, and none outlives the lab."""

import threading

import pytest

from tests.support import RELAX_BUILD
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.probe_client import Probe
from tvm_matrix.runner.probe_pool import ProbePool
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import select_cases

pytestmark = pytest.mark.tvm


@pytest.mark.parametrize(("cells", "expected"), [(3, 1), (30, 2)])
def test_as_many_probes_as_the_work_needs_start_at_once(monkeypatch, cells, expected):
    greet, close, greeted, closed = Probe.greet, Probe.close, [], set()
    together = threading.Barrier(expected, timeout=60)

    def greet_together(probe, stand_ins):
        greeted.append(probe)
        together.wait()
        return greet(probe, stand_ins)

    monkeypatch.setattr(Probe, "greet", greet_together)
    monkeypatch.setattr(Probe, "close", lambda probe: (closed.add(probe), close(probe)))
    cases = select_cases(["conformance"], "1.12/test_argm")[:cells]
    with Lab(select_builds([RELAX_BUILD]), Settings(backend="local", jobs=2, use_cache=False)) as lab:
        seen = lab.observe(plan(cases, [RELAX_BUILD], ["relax"], ["cpu"]))
    assert [observation.ending for observation in seen.values()] == ["returned"] * cells
    assert len(greeted) == expected
    assert closed == set(greeted)


def test_a_spare_that_got_no_work_ends_with_the_builds_last_cell(monkeypatch):
    close, examine, closed = Probe.close, ProbePool.examine, threading.Semaphore(0)
    monkeypatch.setattr(ProbePool, "examine", lambda pool, spares: examine(pool, spares=1))
    monkeypatch.setattr(Probe, "close", lambda probe: (close(probe), closed.release()))
    cases = select_cases(["bugs"], "min-two-constants")
    with Lab(select_builds([RELAX_BUILD]), Settings(backend="local", jobs=1, use_cache=False)) as lab:
        lab.observe(plan(cases, [RELAX_BUILD], ["relax"], ["cpu"]))
        assert closed.acquire(timeout=60)
        assert closed.acquire(timeout=60)
