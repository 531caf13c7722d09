"""The target cuda-sim, on a real build."""

import pytest

from tests.support import RELAX_BUILD, ROOT, read_cells, tvm_matrix, write_case
from tvm_matrix.results.opening import read_record

pytestmark = pytest.mark.tvm

HEADER = '<ir_version: 8, opset_import: ["" : 14]>\n'
SCRIPT = 'title = "t"\nfrontends = ["relax"]'
# Launches one kernel of its own, whose body is given.
LAUNCH = """
import casekit, numpy as np, tvm
from tvm import relax

@tvm.register_global_func("tvm_callback_cuda_postproc", override=True)
def replace_body(source, target):
    start = source.rindex("__launch_bounds__")
    return source[: source.index("{{", start)] + '{{ {body} }}'

x = casekit.relax_var("x", (4,))
target = tvm.target.Target("cuda", host="llvm")
module = casekit.relax_module([x], lambda builder: relax.op.negative(x))
program = tvm.compile(module, target, relax_pipeline=relax.get_default_pipeline(target))
ones = tvm.runtime.tensor(np.ones(4, "float32"), tvm.cuda())
relax.VirtualMachine(program, tvm.cuda())["main"](ones).numpy()
"""
BODIES = {
    "fine": "",
    "needs-stock-headers": 'static_assert(std::is_integral<int>::value, "");',
    "does-not-compile": "no_such_function();",
    "unknown-instruction": 'asm volatile("pmevent 1;");',
    "endless": "while (*(volatile float*)x_ptr) {}",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    mine = folder / "mine"
    for name, body in BODIES.items():
        write_case(
            mine / name, SCRIPT + "\ntimeout = 3" * (name == "endless"), script_py=LAUNCH.format(body=body)
        )
    by_nvcc = 'import os\nos.environ["TVM_CUDA_COMPILE_MODE"] = "nvcc"\nos.environ["PATH"] = ""'
    write_case(mine / "by-nvcc", SCRIPT, script_py=by_nvcc + LAUNCH.format(body=""))
    write_case(mine / "no-device", SCRIPT, script_py="import tvm\nassert not tvm.cuda().exist")
    write_case(
        mine / "exact-division",
        'title = "t"\nrtol = 0\natol = 0\n[inputs]\na = { data = [6.0] }\nb = { data = [2.0] }',
        model_onnxtxt=HEADER + "g (float[1] a, float[1] b) => (float[1] y) { y = Div(a, b) }",
    )
    for name in ("cuda-pow-negative-base", "cuda-empty-leading-axis", "cuda-conv-row-kernel", "control-add"):
        files = {path.name.replace(".", "_"): path for path in (ROOT / "cases" / "bugs" / name).glob("*.*")}
        texts = {name: path.read_text() for name, path in files.items()}
        write_case(mine / name, texts.pop("case_toml"), **texts)
    selection = ("--cases", mine, "--suite=mine", "--tvm", RELAX_BUILD, "--frontend=relax")
    tvm_matrix("run", *selection, "--backend=local", "--jobs=1", "--out", folder, CUDA_VISIBLE_DEVICES="")
    return folder


@pytest.fixture(scope="module")
def cells(folder):
    return {(key[0].removeprefix("mine/"), key[3]): cell for key, cell in read_cells(folder).items()}


@pytest.mark.parametrize(
    ("case", "outcomes"),
    [
        ("control-add", ["pass", "compiled", "pass"]),
        ("cuda-pow-negative-base", ["pass", "compiled", "wrong"]),
        ("cuda-conv-row-kernel", ["pass", "error", "error"]),
        ("cuda-empty-leading-axis", ["pass", "compiled", "crash"]),
    ],
)
def test_the_default_run_has_a_simulated_verdict_beside_each_compiled_cell(cells, case, outcomes):
    assert [cells[case, target]["outcome"] for target in ("cpu", "cuda", "cuda-sim")] == outcomes


def test_the_simulator_is_not_recorded_as_a_card(folder):
    build = read_record(folder).builds[RELAX_BUILD]
    assert (build.gpu, build.driver) == (None, None)
    assert (build.cuda_compiler, build.simulated_arch) == ("NVRTC 13.0", "sm_80")


def test_a_script_that_asks_for_a_missing_compiler_has_no_verdict(cells):
    cell = cells["by-nvcc", "cuda-sim"]
    assert (cell["outcome"], "asks for nvcc" in cell["message"]) == ("not-run", True)


def test_a_fault_names_its_kernel_even_if_tvm_then_aborts(cells):
    assert "negative_kernel" in cells["cuda-empty-leading-axis", "cuda-sim"]["note"]


def test_a_verdict_that_depends_on_approximation_says_so(cells):
    exact, robust = cells["exact-division", "cuda-sim"], cells["cuda-pow-negative-base", "cuda-sim"]
    assert (exact["outcome"], "a card may differ" in exact["note"]) == ("pass", True)
    assert not robust.get("note")


def test_only_simulated_cells_see_the_device(cells):
    assert [cells["no-device", target]["outcome"] for target in ("cpu", "cuda-sim")] == ["pass", "wrong"]
    assert [cells["fine", target]["outcome"] for target in ("cpu", "cuda-sim")] == ["not-run", "pass"]


def test_lean_headers_fail_no_kernel_and_hide_no_failure(cells):
    assert cells["needs-stock-headers", "cuda-sim"]["outcome"] == "pass"
    failure = cells["does-not-compile", "cuda-sim"]
    assert (failure["outcome"], "no_such_function" in failure["message"]) == ("error", True)


@pytest.mark.parametrize(("case", "words"), [("unknown-instruction", "pmevent"), ("endless", "--timeout")])
def test_the_simulators_limits_are_not_run(cells, case, words):
    cell = cells[case, "cuda-sim"]
    assert (cell["outcome"], cell["reason"]["code"]) == ("not-run", "simulator-limit")
    assert words in cell["message"]
