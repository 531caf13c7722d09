"""The path for a real card, with the simulator's driver posing as one."""

import contextlib
import dataclasses

import pytest

from tests.support import RELAX_BUILD, read_cells, tvm_matrix
from tvm_matrix import simulator
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.judge.outcome import decide
from tvm_matrix.runner.installed_build import InstalledBuild
from tvm_matrix.runner.observer import Observer
from tvm_matrix.runner.plan import plan
from tvm_matrix.runner.settings import Settings
from tvm_matrix.suites.select import select_cases

pytestmark = pytest.mark.tvm

LINKS_THE_DRIVER = """
import ctypes, sys
sys.addaudithook(lambda event, args: event == "import" and args[0] == "tvm" and ctypes.CDLL("libcuda.so.1"))
"""
# A card is given cubins, and the simulator executes only PTX.
PTX_AS_CUBIN = """
from cuda.bindings import nvrtc
nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN = nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX
"""


class Machine:
    """A backend whose driver has the given properties."""

    def __init__(self, folder, **driver):
        for name, content in simulator.libraries().items():
            (folder / name).write_bytes(content)
        self.env = {f"TVM_MATRIX_SIM_{name.upper()}": str(value) for name, value in driver.items()}
        self.env["LD_PRELOAD"] = f"{folder}/libcuda.so.1 {folder}/libcudart.so.13"

    def provision(self, build, extra, say):
        installed = LocalBackend().provision(build, extra, say)
        return dataclasses.replace(installed, env={**installed.env, **self.env})


def cells_of(bug, *targets):
    return plan(select_cases([], f"bugs/{bug}"), [RELAX_BUILD], ["relax"], targets)


@contextlib.contextmanager
def examined(machine):
    settings = Settings(jobs=1, use_cache=False, simulate_only_without_gpu=True)
    with contextlib.closing(InstalledBuild(catalog()[RELAX_BUILD], None, settings, gpu=True)) as install:
        install.provision(machine, print)
        install.prepare([], print)
        yield install


def observe(machine):
    """Returns the build as examined, the verdict of a `cuda` cell, and whether a simulated one is wanted."""
    real, simulated = cells_of("control-add", "cuda", "cuda-sim")
    with examined(machine) as install:
        decision = decide(real.case.info, real.case.expectation, Observer(install).observe(real))
        return install.info, decision, install.wants(simulated)


@pytest.mark.parametrize(
    ("driver", "why"),
    [
        ({"devices": 0}, "there is no GPU"),
        ({"driver": 12040}, "The driver is CUDA 12.4, and this build's NVRTC 13.0 needs one for CUDA 13"),
        ({"capability": 70}, "The Mock is sm_70, which this build's NVRTC 13.0 cannot compile for"),
    ],
)
def test_without_a_usable_card_cells_compile_and_say_why(tmp_path, driver, why):
    build, decision, simulates = observe(Machine(tmp_path, name="Mock", **driver))
    assert (decision.outcome, build.gpu, build.cuda_arch, simulates) == ("compiled", None, "sm_80", True)
    assert why in decision.message


def test_a_usable_card_gives_verdicts_and_outlives_a_cell_that_faults(tmp_path):
    machine = Machine(tmp_path, name="Mock", capability=86)
    (tmp_path / "sitecustomize.py").write_text(PTX_AS_CUBIN)
    machine.env["PYTHONPATH"] = str(tmp_path)
    expected = {"cuda-empty-leading-axis": "crash", "cuda-pow-negative-base": "wrong", "control-add": "pass"}
    tasks = [task for name in expected for task in cells_of(name, "cuda")]
    with examined(machine) as install:
        seen = [(task.case, Observer(install).observe(task)) for task in tasks]
    outcomes = [decide(case.info, case.expectation, observation).outcome for case, observation in seen]
    assert outcomes == list(expected.values())
    assert not any(observation.simulation for _, observation in seen)


def test_a_full_card_is_not_tvms_fault(tmp_path):
    build, decision, simulates = observe(Machine(tmp_path, name="Mock", capability=86, memory=1))
    assert (build.gpu, build.cuda_arch, build.cuda_compiler, simulates) == (
        "Mock",
        "sm_86",
        "NVRTC 13.0",
        False,
    )
    assert (decision.outcome, "cudaErrorMemoryAllocation" in decision.message) == ("broken", True)


def test_a_build_that_links_the_driver_imports_on_a_machine_without_one(tmp_path):
    # No wheel that links it can be installed, so this one is made to.
    (tmp_path / "sitecustomize.py").write_text(LINKS_THE_DRIVER)
    python = LocalBackend().provision(catalog()[RELAX_BUILD], None, print).python
    selection = ("--suite=bugs", "-k", "control-add", "--frontend=relax", "--target=cpu,cuda", "--jobs=1")
    attached = ("--tvm", f"linked={python}", "--out", tmp_path / "out")
    tvm_matrix("run", *selection, *attached, PYTHONPATH=tmp_path, CUDA_VISIBLE_DEVICES="")
    assert [cell["outcome"] for cell in read_cells(tmp_path / "out").values()] == ["pass", "compiled"]
