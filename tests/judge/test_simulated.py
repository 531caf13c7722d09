import numpy as np
import pytest

from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    CellKey,
    Expectation,
    Observation,
    Raised,
    Simulation,
    SimulatorFinding,
)
from tvm_matrix.runner.compile_only import until_compiled
from tvm_matrix.values import to_value

ONE, NEARLY_ONE, TWO = ((to_value(np.float32(number)),) for number in (1, 1.000001, 2))
ILLEGAL = Raised(type="RuntimeError", text="CUDA Runtime Error: cudaErrorIllegalAddress (700)")


def found(category, kind, **fields):
    finding = SimulatorFinding(category=category, kind=kind, kernel="k", message=f"k has a {kind}.")
    return Simulation(launches=1, findings=(finding,), **fields)


def returned(outputs, simulation):
    return Observation(ending="returned", stage="compare", outputs=outputs, simulation=simulation)


def judge(observation, **case):
    key = CellKey("a/b", "x", "relax", "cuda-sim" if observation.simulation else "cuda")
    expectation = Expectation(outputs=None if case.get("invalid") else ONE)
    return judge_cell(key, CaseInfo(id="a/b", suite="a", **case), expectation, BuildInfo(id="x"), observation)


@pytest.mark.parametrize("kind", ["unsupported", "too-slow", "out-of-memory"])
@pytest.mark.parametrize("invalid", [False, True])
@pytest.mark.parametrize("ending", ["raised", "signal", "timeout", "returned"])
def test_a_limit_of_the_simulator_is_never_a_verdict(kind, invalid, ending):
    seen = Observation(ending=ending, stage="run", raised=ILLEGAL, simulation=found("limit", kind))
    cell = judge(seen, invalid=invalid)
    assert (cell.outcome, cell.reason.code) == ("not-run", "simulator-limit")
    assert f"k has a {kind}." in cell.message


@pytest.mark.parametrize(
    "text",
    [
        "Check failed: e == CUBLAS_STATUS_SUCCESS (1 vs. 0) : CUBLAS: CUBLAS_STATUS_NOT_INITIALIZED",
        "cuDNN: CUDNN_STATUS_INTERNAL_ERROR",
        "python: symbol lookup error: libtvm.so: undefined symbol: cuMemCreate",
    ],
)
def test_nvidias_libraries_and_unknown_calls_are_limits_of_the_simulator_alone(text):
    raising = Observation(ending="raised", stage="run", raised=Raised(type="TVMError", text=text))
    for seen in (raising, Observation(ending="exit", stage="run", exit_code=127, stderr=text)):
        assert judge(seen.model_copy(update={"simulation": Simulation()})).reason.code == "simulator-limit"
        assert judge(seen).outcome in ("error", "crash")


@pytest.mark.parametrize(("ending", "outcome"), [("raised", "error"), ("signal", "crash")])
def test_a_size_that_no_card_has_is_tvms_failure_and_a_full_card_is_not(ending, outcome):
    text = "CUDA: out of memory"
    seen = Observation(ending=ending, stage="run", raised=Raised(type="TVMError", text=text), stderr=text)
    assert judge(seen).outcome == "broken"
    cell = judge(seen.model_copy(update={"simulation": found("fault", "impossible-size")}))
    assert (cell.outcome, cell.note) == (outcome, "The simulator found: k has a impossible-size.")


def test_only_a_signal_outside_the_simulator_is_tvms():
    def outcome(running):
        simulation = Simulation(launches=1, running=running)
        return judge(
            Observation(ending="signal", stage="run", signal="SIGSEGV", simulation=simulation)
        ).outcome

    assert (outcome("k"), outcome(None)) == ("broken", "crash")


@pytest.mark.parametrize(("stage", "outcome"), [("run", "not-run"), ("compile", "crash")])
def test_device_memory_does_not_count_against_tvm(stage, outcome):
    assert judge(Observation(ending="memory", stage=stage, simulation=Simulation())).outcome == outcome


@pytest.mark.parametrize("invalid", [False, True])
def test_a_bad_access_is_an_error_that_names_it_and_no_refusal(invalid):
    seen = Observation(
        ending="raised", stage="run", raised=ILLEGAL, simulation=found("fault", "out-of-bounds")
    )
    cell = judge(seen, invalid=invalid)
    assert (cell.outcome, cell.note) == ("error", "The simulator found: k has a out-of-bounds.")


@pytest.mark.parametrize("kind", ["race", "division-by-zero", "uninitialised-read"])
def test_undefined_behaviour_is_noted_beside_the_cases_own_note(kind):
    cell = judge(returned(ONE, found("note", kind)), note="The oracles disagree.")
    assert (cell.outcome, cell.note) == (
        "pass",
        f"The oracles disagree. The simulator found: k has a {kind}.",
    )


def test_a_shuffle_from_an_absent_lane_is_noted_only_where_it_may_have_done_harm():
    right, wrong = (judge(returned(outputs, found("note", "absent-lane"))) for outputs in (ONE, TWO))
    assert (right.note, wrong.note) == (None, "The simulator found: k has a absent-lane.")


@pytest.mark.parametrize(
    ("outputs", "nudged", "outcome", "words"),
    [
        (ONE, (), "pass", None),
        (ONE, (NEARLY_ONE,), "pass", None),
        (ONE, (NEARLY_ONE, TWO), "pass", "it is wrong, so a card may differ"),
        (TWO, (ONE,), "wrong", "it passes, so a card may differ"),
        (TWO, (), "wrong", None),
        (ONE, None, "pass", "did not check"),
    ],
)
def test_approximation_is_noted_where_the_verdict_may_depend_on_it(outputs, nudged, outcome, words):
    cell = judge(returned(outputs, found("note", "approximate", nudged=nudged)))
    assert cell.outcome == outcome
    assert words in cell.note if words else cell.note is None


@pytest.mark.parametrize(
    "text",
    [
        "CUDA Runtime Error: cudaErrorMemoryAllocation (2): out of memory",
        "Check failed: (e == cudaSuccess || e == cudaErrorCudartUnloading) is false: CUDA: out of memory",
        "cuModuleLoadData(...) failed with error: CUDA_ERROR_OUT_OF_MEMORY",
        "CUDA Runtime Error: cudaErrorDevicesUnavailable (46)",
        "CUDA: no CUDA-capable device is detected",
        "CUDA: CUDA driver version is insufficient for CUDA runtime version",
    ],
)
def test_the_machines_cuda_errors_are_broken_whether_tvm_raises_or_aborts(text):
    raising = Observation(ending="raised", stage="run", raised=Raised(type="RuntimeError", text=text))
    aborting = Observation(ending="signal", stage="run", signal="SIGABRT", stderr=f"what(): {text}")
    assert {judge(seen).outcome for seen in (raising, aborting)} == {"broken"}


def test_only_what_came_before_the_run_answers_the_cell_that_only_compiles():
    wrong = returned(TWO, Simulation()).model_copy(
        update={"cubin_bytes": 9, "seconds": {"compile": 1, "run": 2}}
    )
    cell = judge(until_compiled(wrong, ""))
    assert (cell.outcome, cell.cubin_bytes, cell.seconds) == ("compiled", 9, {"compile": 1})
    failed = Observation(ending="raised", stage="compile", raised=ILLEGAL, simulation=Simulation())
    assert until_compiled(failed, "") == Observation(ending="raised", stage="compile", raised=ILLEGAL)
    for change in ({"stage": "run"}, {"ending": "timeout"}, {"simulation": found("limit", "unsupported")}):
        assert until_compiled(failed.model_copy(update=change), "") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'NVRTC compilation failed:\na.h(1): warning: old\nk.cu(8): error: identifier "f" is undefined',
            'The CUDA compiler failed: identifier "f" is undefined',
        ),
        (
            "// error: none\nCompilation error:\nptxas error   : uses too much shared data\n",
            "The CUDA compiler failed: uses too much shared data",
        ),
        (
            "CUDALaunch CUDA_ERROR_INVALID_VALUE\n grid=(1,65536,1)\n// CUDA Source\n#include <cuda.h>",
            "CUDALaunch CUDA_ERROR_INVALID_VALUE grid=(1,65536,1)",
        ),
        (
            "An error occurred in the schedule primitive 'bind'.\nThe IR with diagnostic is:\n"
            "Access path: <root>.body\ndef main(): ...\nError message: No compact dataflow.\nDefinition:",
            "The schedule primitive 'bind' failed: No compact dataflow.",
        ),
    ],
)
def test_the_message_is_the_cause_and_not_the_source_around_it(text, message):
    seen = Observation(ending="raised", stage="compile", raised=Raised(type="RuntimeError", text=text))
    assert judge(seen).message == message
