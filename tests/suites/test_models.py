import runpy

import onnx
import pytest

from tests.support import RELAX_BUILD, RELAY_BUILD, ROOT, read_cells, tvm_matrix
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.suites.select import select_cases
from tvm_matrix.typed_toml import read_table

MODELS = ROOT / "cases" / "models"
GENERATED = sorted(MODELS.glob("*/model.py"))
# The newest opset of onnx 1.6, which TVM 0.7 used.
OLDEST_BUILDS_OPSET = 11


def test_the_default_suite_has_each_family_and_downloads_nothing():
    cases = select_cases(["models"])
    assert {case.info.id for case in cases} == {f"models/{path.parent.name}" for path in GENERATED}
    assert {tag for case in cases for tag in case.info.tags} >= {"cnn", "lstm", "transformer"}
    assert [case.info.note for case in cases if case.info.note] == [], "the two oracles disagree"


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.parent.name)
def test_a_generated_model_is_valid_repeatable_and_old_enough(path):
    build = runpy.run_path(str(path))["build"]
    model = build()
    onnx.checker.check_model(model, full_check=True)
    assert model == build()
    assert model.opset_import[0].version <= OLDEST_BUILDS_OPSET


def test_minilm_gets_eight_tokens_at_fixed_sizes():
    table = read_table(MODELS / "pretrained" / "all-minilm-l6-v2" / "case.toml", CaseFile)
    assert table.download.repo == "Xenova/all-MiniLM-L6-v2"
    assert [len(entry.data) for entry in table.inputs.values()] == [8, 8, 8]
    # Relay cannot compile Erf with a symbolic shape.
    assert table.static


@pytest.mark.tvm
@pytest.mark.parametrize(
    ("build", "frontend", "not_passing"),
    [(RELAY_BUILD, "relay", {}), (RELAX_BUILD, "relax", {"models/lstm": "unsupported"})],
)
def test_the_generated_models_run_and_are_timed(tmp_path, build, frontend, not_passing):
    where = ("--tvm", build, "--frontend", frontend, "--target", "cpu", "--backend", "local")
    tvm_matrix("run", "--suite", "models", *where, "--out", tmp_path)
    cells = read_cells(tmp_path).values()
    assert len(cells) == len(GENERATED)
    assert {cell["case"]: cell["outcome"] for cell in cells if cell["outcome"] != "pass"} == not_passing
    for cell in cells:
        if cell["outcome"] == "pass":
            assert cell["seconds"]["compile"] > 0 and cell["seconds"]["run"] > 0
