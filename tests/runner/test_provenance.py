import pytest

from tests import made
from tests.support import read_cells
from tvm_matrix.catalog.builds import Build
from tvm_matrix.judge.cells import judge_cell
from tvm_matrix.model import CellKey, Expectation
from tvm_matrix.runner.probe_client import Installation
from tvm_matrix.runner.provenance import describe_build

TRACE = 'File "<unknown>", line 0, in tvm::ffi::ToJSONGraph(tvm::ffi::Any const&, tvm::ffi::Any const&)'


@pytest.mark.parametrize(("tvm", "ffi"), [("0.26.0", "0.1.16"), ("0.27.0", "0.1.15.post1")])
def test_a_crash_with_the_ffi_that_a_plain_install_picks_is_tvms(tvm, ffi):
    known = {"version": tvm, "packages": {"apache-tvm-ffi": ffi}, "frontends": (), "pipeline": {}}
    found = Installation.model_construct(**dict.fromkeys(Installation.model_fields) | known)
    build = describe_build(Build(id="mine"), found)
    crash = made.SEEN["crash"].model_copy(update={"stderr": TRACE})
    cell = judge_cell(CellKey("s/a", "mine", "relax", "cpu"), made.case("s/a"), Expectation(), build, crash)
    assert (build.ffi, cell.outcome, cell.caveat) == (ffi, "crash", None)


@pytest.mark.tvm
def test_the_locked_builds_save_a_constant(tmp_path):
    options = ("--backend=local", "--target=cpu", "--jobs=1", "--out", tmp_path)
    made.command("run", "-k", "save-json-constant", "--tvm=0.26,0.27", *options)
    assert [cell["outcome"] for cell in read_cells(tmp_path).values()] == ["pass", "pass"]
