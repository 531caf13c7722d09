import ast

import onnx
import pytest

from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells, tvm_matrix
from tvm_matrix.suites.select import select_cases


@pytest.fixture(scope="module")
def cases():
    return select_cases(["ops"])


def test_at_least_forty_programs_cover_every_area(cases):
    areas = {"convolution", "dense", "normalisation", "reduction", "indexing", "control-flow", "dtypes"}
    assert len(cases) >= 40
    assert {tag for case in cases for tag in case.info.tags} >= {*areas, "symbolic-shapes"}


def test_each_row_pairs_both_irs_with_expected_outputs(cases):
    for case in cases:
        assert case.info.frontends == ("relay", "relax"), case.info.id
        assert case.expectation.outputs, case.info.id


def test_operators_have_their_onnx_names(cases):
    for case in cases:
        assert case.info.operators and all(map(onnx.defs.has, case.info.operators)), case.info.id


def test_programs_suit_the_oldest_python_and_need_no_gpu_to_compile(cases):
    for case in cases:
        for source in case.program.sources.values():
            tree = ast.parse(source, feature_version=(3, 7))
            assert "run" not in [getattr(node, "name", None) for node in tree.body], case.info.id


@pytest.mark.tvm
@pytest.mark.parametrize(("build", "frontend"), [(RELAY_BUILD, "relay"), (RELAX_BUILD, "relax")])
def test_every_program_passes_unless_the_build_has_a_known_fault(cases, tmp_path, build, frontend):
    where = ("--tvm", build, "--frontend", frontend, "--target", "cpu", "--backend", "local")
    tvm_matrix("run", "--suite", "ops", *where, "--out", tmp_path)
    cells = read_cells(tmp_path).values()
    assert len(cells) == len(cases)
    failing = {cell["case"]: cell["message"] for cell in cells if cell["outcome"] != "pass"}
    assert set(failing) == {cell["case"] for cell in cells if cell["caveat"]}, failing


@pytest.mark.tvm
def test_a_loop_builds_for_cuda(tmp_path):
    where = ("--tvm", RELAX_BUILD, "--frontend", "relax", "--target", "cuda", "--backend", "local")
    tvm_matrix("run", "-k", "ops/loop", *where, "--out", tmp_path)
    (cell,) = read_cells(tmp_path).values()
    assert cell["outcome"] == "pass" or (cell["outcome"] == "compiled" and cell["cubin_bytes"] > 0)
