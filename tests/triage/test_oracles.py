"""Real builds, on models where onnxruntime alone would be a false judge."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support import RELAX_BUILD
from tests.triage.models import VERDICTS, installed, load_onnx, write_model
from tvm_matrix import run, try_model
from tvm_matrix.model import Lane
from tvm_matrix.programs.onnx.reproducer import reproduce

pytestmark = [pytest.mark.tvm, pytest.mark.usefixtures("shared_probes")]
LOCAL = {"backend": "local", "jobs": 1}
FOLLOWS_THE_TEXT = ("maxpool-same-dilated", "slice-intmax-backwards", "reducesum-int64")


def cell_of(result, frontend="relax"):
    [cell] = [cell for cell in result.cells if cell.frontend == frontend]
    return cell


def tried(path, tvm=RELAX_BUILD, **options):
    return try_model(path, tvm=tvm, **LOCAL, **{"budget": 0} | options)


@pytest.mark.parametrize("name", FOLLOWS_THE_TEXT)
def test_tvm_is_right_where_onnxruntime_departs_from_the_text(name):
    cell = cell_of(tried(VERDICTS / f"{name}.onnxtxt"))
    assert cell.outcome == "pass" and "onnxruntime departs from ONNX's text" in cell.note


def test_a_cast_out_of_range_is_not_judged():
    cell = cell_of(tried(VERDICTS / "cast-overflow-int32.onnxtxt"))
    assert cell.outcome == "not-run" and "ONNX does not define a cast" in cell.message


def test_a_case_under_run_has_the_same_oracle(tmp_path):
    (folder := tmp_path / "mine" / "pool").mkdir(parents=True)
    shutil.copyfile(VERDICTS / "maxpool-same-dilated.onnxtxt", folder / "model.onnxtxt")
    (folder / "case.toml").write_text('title = "A dilated pool"')
    assert (
        cell_of(run(tvm=RELAX_BUILD, cases=folder.parent, suite="mine", target="cpu", **LOCAL)).outcome
        == "pass"
    )


def test_the_node_at_fault_is_not_one_that_only_onnxruntime_gets_wrong(tmp_path):
    body = """(float[1,1,7] x) => (float[1,1,7] y) {
        p = MaxPool<kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER">(x)
        a = Exp(p) m = Neg(a) n = Sqrt(m) s = Sign(n) k = IsNaN(s) y = Cast<to=1>(k) }"""
    result = tried(write_model(tmp_path, body), budget=60)
    assert cell_of(result).outcome == "wrong"
    assert any("s = Sign(n)" in remark for remark in result.remarks)
    assert not any("p = MaxPool" in remark for remark in result.remarks)


def test_a_reproducer_leaves_out_what_is_undefined_and_takes_either_reading(helper, tmp_path):
    body = "(float[3] x, float[3] n) => (int32[3] y, float[1] z) { y = Cast<to=6>(x) z = ReduceMax(n) }"
    np.savez(tmp_path / "in.npz", x=np.float32([1, 1e12, 3]), n=np.float32([1, np.nan, 2]))
    subject = load_onnx(helper, write_model(tmp_path, body), tmp_path / "in.npz")
    script = reproduce(subject, Lane("relax", "cpu"), "Seen.", "sm_80").text
    for source, status in ((script, 0), (script.replace("[1, 0, 3]", "[1, 0, 4]"), 1)):
        done = subprocess.run([installed(RELAX_BUILD), "-c", source], capture_output=True, text=True)
        assert done.returncode == status, done.stderr


@pytest.mark.parametrize(
    "test", ["1.24/test_averagepool_1d_dilations_same_upper", "1.24/test_identity_sequence", "1.24/test_abs"]
)
def test_a_conformance_test_has_one_verdict(test):
    case = f"conformance/{test}"
    cells = run(tvm=RELAX_BUILD, suite="conformance", keyword=case, target="cpu", **LOCAL).cells
    [in_run] = [cell for cell in cells if (cell.case, cell.frontend) == (case, "relax")]
    in_try = cell_of(tried(Path(case), budget=1))
    assert (in_try.outcome, in_try.message) == (in_run.outcome, in_run.message)
    assert "averagepool" not in test or in_try.outcome == "wrong"


@pytest.mark.parametrize("name", ["scatter-mean-opset29", "bitshift-wide-opset28"])
def test_a_model_is_not_run_at_an_opset_where_it_means_something_else(name):
    assert {cell.outcome for cell in tried(VERDICTS / f"{name}.onnxtxt", "0.19-xtc").cells} == {"n/a"}


def test_the_sine_of_a_large_angle_says_that_a_card_may_differ(tmp_path):
    np.savez(tmp_path / "in.npz", x=np.linspace(-1e5, 1e5, 4096, dtype="float32"))
    result = tried(VERDICTS / "sin-large-angles.onnxtxt", inputs=tmp_path / "in.npz", target="cuda-sim")
    cell = cell_of(result)
    assert cell.outcome == "pass" and "beyond 100 pi" in cell.note and "a card may differ" in cell.note
