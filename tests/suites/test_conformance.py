import base64
import re
import subprocess
import sys
from collections import Counter

import onnx
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

from tests.support import RELAX_BUILD, RELAY_BUILD, ROOT, environment, read_cells, tvm_matrix
from tvm_matrix.files import digest
from tvm_matrix.suites.select import select_cases

pytestmark = pytest.mark.tvm


@pytest.fixture(scope="module")
def cases():
    return {case.info.id: case for case in select_cases(["conformance"])}


def test_every_node_test_is_there_but_the_ten_random_ones(cases):
    counts = Counter(case.info.edition for name, case in cases.items() if "+" not in name)
    assert counts == {"1.12": 932 - 10, "1.24": 2228 - 10}
    assert not [name for name in cases if "bernoulli" in name or name.endswith("/test_training_dropout")]
    assert "conformance/1.24/test_training_dropout_zero_ratio" in cases


def test_the_old_edition_is_frozen(cases):
    # The constant variants of NonMaxSuppression are newer than this digest.
    old = [case.info for name, case in cases.items() if not re.search(r"nonmaxsuppression.*\+const", name)]
    assert (
        digest([info.digest for info in old if info.edition == "1.12"]) == "5d0fa4eaaab412f66cf7311891986465"
    )


def test_no_input_depends_on_the_processor(cases):
    # The 1.12 edition is read from files. The other is generated, here with none of numpy's vector code.
    program = """
from tvm_matrix.files import digest
from tvm_matrix.suites.onnx_editions import node_tests
from tvm_matrix.values import to_value
for test in node_tests("1.24"):
    print(test.name, digest([repr(to_value(value)) for value in test.inputs]))
"""
    plain = environment(NPY_DISABLE_CPU_FEATURES=" ".join(__cpu_dispatch__))
    printed = subprocess.check_output([sys.executable, "-c", program], env=plain, cwd=ROOT, text=True)
    there = dict(line.split() for line in printed.splitlines())
    here = {
        name.rpartition("/")[2]: digest([repr(entry.value) for entry in case.program.inputs])
        for name, case in cases.items()
        if case.info.edition == "1.24" and "+" not in name
    }
    assert [name for name in here if here[name] != there[name]] == []
    assert cases["conformance/1.24/test_log"].info.digest == cases["conformance/1.12/test_log"].info.digest


def test_uninitialised_inputs_are_fixed(cases):
    fed = cases["conformance/1.24/test_groupedmatmul_transB_empty_2_0"].program.inputs[0].value
    assert set(base64.b64decode(fed.data)) == {0}


def test_the_constant_variant_feeds_only_the_data(cases):
    program = cases["conformance/1.24/test_reshape_one_dim+const"].program
    model = onnx.load_model_from_string(base64.b64decode(program.model))
    assert [entry.name for entry in program.inputs] == [value.name for value in model.graph.input] == ["data"]
    assert [tensor.name for tensor in model.graph.initializer] == ["shape"]
    assert "conformance/1.24/test_abs+const" not in cases
    suppression = cases["conformance/1.24/test_nonmaxsuppression_single_box+const"].program
    assert [entry.name for entry in suppression.inputs] == ["boxes", "scores"]


def test_a_disagreement_with_onnxruntime_is_noted(cases):
    assert "onnxruntime" in cases["conformance/1.12/test_maxunpool_export_with_output_shape"].info.note
    assert cases["conformance/1.12/test_abs"].info.note is None


@pytest.mark.parametrize(
    ("case", "build", "frontend"),
    [
        ("1.24/test_cast_BFLOAT16_to_FLOAT", RELAX_BUILD, "relax"),
        ("1.24/test_cast_e8m0_FLOAT8E8M0_to_FLOAT16", RELAX_BUILD, "relax"),
        ("1.12/test_reshape_allowzero_reordered+const", RELAY_BUILD, "relay"),
        ("1.12/test_top_k_smallest", RELAY_BUILD, "relay"),
    ],
)
def test_awkward_values_cross_the_adapter(tmp_path, case, build, frontend):
    chosen = ("--tvm", build, "--frontend", frontend, "--target=cpu", "--backend=local")
    tvm_matrix("run", "-k", f"conformance/{case}", *chosen, "--out", tmp_path)
    assert read_cells(tmp_path)[f"conformance/{case}", build, frontend, "cpu"]["outcome"] == "pass"


def test_the_relay_build_has_what_its_importer_imports_late(tmp_path):
    case = "conformance/1.12/test_convtranspose_autopad_same"
    chosen = ("--tvm", RELAY_BUILD, "--frontend=relay", "--target=cpu", "--backend=local")
    tvm_matrix("run", "-k", case, *chosen, "--out", tmp_path)
    assert read_cells(tmp_path)[case, RELAY_BUILD, "relay", "cpu"]["stage"] == "compare"
