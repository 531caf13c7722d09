"""Cells that share a child get the verdict and the message that they get alone."""

import textwrap

import pytest

from tests.support import RELAX_BUILD, write_case
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.judge.outcome import decide
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.probe_pool import ProbePool
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import select_cases

pytestmark = pytest.mark.tvm

PROGRAM = """
import ctypes, os, sys, time
import casekit, numpy, tvm
from tvm import relax

def build():
    print(os.getpid())
    x = casekit.relax_var("x", (512,), "float32")
{action}
    return casekit.relax_module([x], lambda builder: relax.op.add(x, x))
"""
NEVER_WRITTEN = """
shape = relax.ShapeExpr([512])
return casekit.relax_module([x], lambda builder: relax.op.builtin.alloc_tensor(shape, "float32", 0))
"""
DOUBLING = 'title = "t"\n[inputs]\nx = { dtype = "float32", shape = [512] }'


def observe(cases, target="cpu", **settings):
    chosen = Settings(backend="local", jobs=1, use_cache=False, **settings)
    with Lab(select_builds([RELAX_BUILD]), chosen) as lab:
        seen = lab.observe(plan(cases, [RELAX_BUILD], ["relax"], [target]))
    return [seen[case.info.id, RELAX_BUILD, "relax", target] for case in cases]


def outcomes(cases, observations):
    pairs = zip(cases, observations, strict=True)
    return [decide(case.info, case.expectation, seen).outcome for case, seen in pairs]


def as_our_own(root, *actions):
    """ONNX's cases do not misbehave on demand, so these pose as some. All have the same inputs."""
    for number, action in enumerate(actions):
        source = PROGRAM.format(action=textwrap.indent(action, "    "))
        write_case(
            root / f"mine/{number}", DOUBLING, relax_py=source, expected_py="def expected(x): return x + x"
        )
    cases = select_cases(["mine"], "", [root / "mine"])
    return [
        case.model_copy(
            update={
                "info": case.info.model_copy(
                    update={"suite": "ops", "selector": ("--suite", "ops"), "operators": (case.info.id,)}
                ),
                "program": case.program.model_copy(update={"inputs": cases[0].program.inputs}),
                "expectation": cases[0].expectation,
            }
        )
        for case in cases
    ]


@pytest.mark.parametrize(("target", "tests"), [("cpu", "test_pow"), ("cuda-sim", "test_div")])
def test_real_cases_end_as_they_do_alone(target, tests):
    cases = select_cases(["conformance"], f"1.12/{tests}")
    alone = [
        case.model_copy(update={"info": case.info.model_copy(update={"edition": None})}) for case in cases
    ]
    seen = observe(cases, target)
    assert "pass" in outcomes(cases, seen)
    assert target != "cpu" or "error" in outcomes(cases, seen)
    for first, second in zip(seen, observe(alone, target), strict=True):
        simulated = [
            one.simulation and one.simulation.model_dump(exclude={"cpu_seconds"}) for one in (first, second)
        ]
        assert simulated[0] == simulated[1]
        assert (first.stage, first.outputs, first.raised) == (second.stage, second.outputs, second.raised)


def test_of_the_default_suites_only_valid_models_and_operators_share(tmp_path, monkeypatch):
    shared, attempt = [], ProbePool.attempt

    def noting(pool, request):
        if request.shared:
            shared.append(request.program)
        return attempt(pool, request)

    monkeypatch.setattr(ProbePool, "attempt", noting)
    plain = ["ops/softmax", "ops/symbolic-sum", "ops/symbolic-concat", "bugs/min-two-constants"]
    others = ["bugs/save-json-constant", "bugs/sigmoid-size-mismatch"]
    source = PROGRAM.format(action="")
    write_case(tmp_path / "ops/own", DOUBLING, relax_py=source, expected_py="def expected(x): return x + x")
    chosen = {case.info.id: case for case in select_cases(["ops", "bugs"], "", [tmp_path / "ops"])}
    cases = [chosen[name] for name in (*plain, *others, "ops/own")]
    assert outcomes(cases, observe(cases)) == ["pass"] * len(cases)
    assert shared == [chosen[name].program for name in plain]


def test_a_fault_in_the_shared_child_costs_no_other_cell(tmp_path):
    faults = ["ctypes.string_at(0)", "time.sleep(99)", "os.closerange(3, 4096)", "relax.op.add = None"]
    cases = as_our_own(tmp_path, "pass", "pass", *faults, "pass")
    seen = observe(cases, timeout=2)
    assert outcomes(cases, seen) == ["pass", "pass", "crash", "timeout", "pass", "broken", "pass"]
    assert seen[0].stdout == seen[1].stdout != seen[-1].stdout


def test_an_unwritten_output_does_not_hold_the_last_cells_answer(tmp_path):
    cases = as_our_own(tmp_path, "pass", NEVER_WRITTEN)
    assert outcomes(cases, observe(cases)) == ["pass", "wrong"]


def test_a_cuda_cell_is_taken_from_the_simulated_one_even_if_that_must_run_alone(tmp_path, monkeypatch):
    asked, attempt = [], ProbePool.attempt

    def noting(pool, request):
        if request.program.source_for(request.frontend):
            asked.append((request.target, request.shared))
        return attempt(pool, request)

    monkeypatch.setattr(ProbePool, "attempt", noting)
    cases = as_our_own(tmp_path, "pass", "relax.op.add(x, x, x)")
    with Lab(select_builds([RELAX_BUILD]), Settings(backend="local", jobs=1, use_cache=False)) as lab:
        seen = lab.observe(plan(cases, [RELAX_BUILD], ["relax"], ["cuda", "cuda-sim"]))
    assert asked == [("cuda-sim", True), ("cuda-sim", True), ("cuda-sim", False)]
    assert [seen[case.info.id, RELAX_BUILD, "relax", "cuda"].ending for case in cases] == [
        "compiled",
        "raised",
    ]
