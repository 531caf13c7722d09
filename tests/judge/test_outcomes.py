import numpy as np
import pytest

from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.model import BuildInfo, CaseInfo, Caveat, CellKey, Expectation, Observation, Raised, Symptom
from tvm_matrix.values import to_value

ONE, TWO = (to_value(np.float32(1)),), (to_value(np.float32(2)),)


def raised(text, kind="ValueError", origin="tvm", traceback=""):
    details = Raised(type=kind, text=text, origin=origin, traceback=traceback)
    return Observation(ending="raised", stage="import", raised=details)


def judge(observation, reason=None, caveats=(), optimisation=None, **case):
    return judge_cell(
        CellKey("a/b", "x", "relax", "cpu"),
        CaseInfo(id="a/b", suite="a", **case),
        Expectation(outputs=None if case.get("invalid") else ONE, reason=reason),
        BuildInfo(id="x", caveats=caveats, optimisation=optimisation),
        observation,
    )


@pytest.mark.parametrize(("optimisation", "doubted"), [("-O0", True), ("-O2", False), (None, False)])
def test_a_timeout_says_when_the_build_is_unoptimised(optimisation, doubted):
    cell = judge(Observation(ending="timeout", stage="compile", detail="60 s"), optimisation=optimisation)
    assert (cell.outcome, "unoptimised" in cell.message) == ("timeout", doubted)


@pytest.mark.parametrize(
    ("observation", "outcome"),
    [
        (Observation(ending="returned", stage="compare", outputs=ONE), "pass"),
        (Observation(ending="returned", stage="compare", outputs=TWO), "wrong"),
        (Observation(ending="returned", stage="compare"), "broken"),
        (Observation(ending="compiled", stage="compile", cubin_bytes=9), "compiled"),
        (Observation(ending="signal", stage="run", signal="SIGSEGV"), "crash"),
        (Observation(ending="signal", signal="SIGSEGV"), "broken"),
        (Observation(ending="memory", stage="run"), "crash"),
        (Observation(ending="timeout", stage="run"), "timeout"),
        (Observation(ending="absent"), "n/a"),
        (Observation(ending="unavailable"), "not-run"),
        (Observation(ending="harness"), "broken"),
        (raised("shapes differ"), "error"),
        (raised("Dynamic pads are not supported yet."), "unsupported"),
        (raised("unsupported operand type(s) for +: 'int' and 'Var'", "TypeError"), "error"),
        (raised("oops", origin="probe"), "broken"),
        (raised("name 'x' is not defined", "NameError", "case"), "broken"),
        (raised("module 'tvm.relax' has no attribute 'Constant'", "AttributeError", "case"), "n/a"),
        (raised("No module named 'scipy'", "ModuleNotFoundError"), "broken"),
        (raised("[Errno 28] No space left on device", "OSError"), "broken"),
    ],
)
def test_a_valid_program(observation, outcome):
    cell = judge(observation)
    assert cell.outcome == outcome
    assert (cell.grade is not None) == (outcome in ("wrong", "error", "unsupported", "crash", "timeout"))


@pytest.mark.parametrize(
    ("observation", "reason", "outcome"),
    [
        (raised("Axis 4 is out of range"), "axis", "pass"),
        (raised("something else"), None, "pass"),
        (raised("something else"), "axis", "error"),
        (raised("something else", traceback='  File "a.py", line 1, in f\n    use(axis)\n'), "axis", "error"),
        (raised("bad axis", origin="case"), "axis", "broken"),
        (raised("bad axis", origin="probe"), None, "broken"),
        (Observation(ending="returned", stage="compare", outputs=ONE), "axis", "wrong"),
        (Observation(ending="signal", stage="run", signal="SIGFPE"), None, "crash"),
        (Observation(ending="compiled", stage="compile", cubin_bytes=9), "axis", "compiled"),
    ],
)
def test_an_invalid_program(observation, reason, outcome):
    assert judge(observation, reason, invalid=True).outcome == outcome


def test_a_known_fault_keeps_its_outcome_and_marks_only_its_own_cells():
    caveats = (Caveat(text="Its LLVM.", pattern="verification failed"),)
    marked, other = (
        judge(raised("verification failed"), caveats=caveats),
        judge(raised("no"), caveats=caveats),
    )
    assert (marked.outcome, marked.caveat, other.caveat) == ("error", "Its LLVM.", None)


def test_the_reported_symptom_is_told_from_another_failure():
    symptom = Symptom(outcome="error", stage="import", pattern="broadcast")
    assert judge(raised("could not broadcast"), symptom=symptom).symptom is True
    assert judge(raised("no such file"), symptom=symptom).symptom is False
