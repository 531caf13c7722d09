"""A card that is lost, full or badly installed is never TVM's failure, and a bad kernel always is."""

import ctypes
import re
from pathlib import Path

import pytest

from tests import made
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.judge.card_faults import CARD_ERRORS
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Expectation, Observation, Raised, ScriptRun

CHECK = "Check failed: (e == cudaSuccess || e == cudaErrorCudartUnloading) is false: CUDA: "


def outcomes(text):
    """The outcome for each way in which a cell can end with these words."""
    ended = [Observation(ending=ending, stage="run", stderr=text) for ending in ("signal", "exit", "timeout")]
    return [
        decide(made.case("a"), Expectation(), seen).outcome for seen in (made.raised(text, "run"), *ended)
    ]


@pytest.mark.parametrize("error", CARD_ERRORS, ids=lambda error: error.runtime)
def test_each_error_is_known_by_name_number_and_text(error):
    texts = [CHECK + error.text, f"cudaError{error.runtime}", f"CUDA error {error.number}"]
    if error.driver:
        texts.append(f"CUDALaunch Error: CUDA_ERROR_{error.driver}\n grid=(1,1,1)")
    assert {outcome for text in texts for outcome in outcomes(text)} == {"broken"}


@pytest.mark.parametrize(
    "text",
    [
        "CUDA Runtime Error: cudaErrorUnknown (999): unknown error",
        "CUDA error: unknown error",
        "CUDA failure 999",
        "cuInit(0) failed with error: 999",
        "uncorrectable ECC error encountered",
        "CUDA: all CUDA-capable devices are busy or unavailable",
        "Unable to determine the device handle for GPU 0000:01:00.0: GPU is lost.",
    ],
)
def test_a_lost_card_is_broken(text):
    assert set(outcomes(text)) == {"broken"}
    assert decide(made.case("a", invalid=True), Expectation(), made.raised(text, "run")).outcome == "broken"


@pytest.mark.parametrize(
    "text",
    [
        CHECK + "an illegal memory access was encountered",
        CHECK + "unspecified launch failure",
        "CUDA Runtime Error: cudaErrorInvalidValue (1): invalid argument",
        "CUDALaunch Error: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES\n grid=(999,1,1)",
        "CUDA error 209",
        "Unknown error in a pass: unknown error 999",
    ],
)
def test_what_a_program_can_cause_stays_tvms(text):
    assert outcomes(text) == ["error", "crash", "crash", "timeout"]


@pytest.mark.parametrize("exception", ["RuntimeError", "Failed"])
def test_a_script_that_passes_on_the_cards_error_reports_nothing_of_tvm(exception):
    raised = Raised(type=exception, text="It failed: CUDA: unknown error", origin="case")
    seen = Observation(ending="raised", stage="run", raised=raised, script=ScriptRun(act="raise"))
    assert decide(made.case("a", kind="script"), Expectation(), seen).outcome == "broken"


@pytest.mark.tvm
def test_the_table_agrees_with_nvidias_runtime_and_header():
    python = LocalBackend().provision(select_builds(["0.27"])[0], None, print).python
    (toolkit,) = Path(python).parent.parent.glob("lib/*/site-packages/nvidia/cu13")
    runtime = ctypes.CDLL(str(toolkit / "lib" / "libcudart.so.13"))
    runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
    header = (toolkit / "include" / "cuda.h").read_text()
    driver = {int(number): name for name, number in re.findall(r"CUDA_ERROR_(\w+) += (\d+)", header)}
    for error in CARD_ERRORS:
        assert driver.get(error.number) == error.driver
        assert runtime.cudaGetErrorName(error.number).decode() == f"cudaError{error.runtime}"
        assert runtime.cudaGetErrorString(error.number).decode().startswith(error.text)
