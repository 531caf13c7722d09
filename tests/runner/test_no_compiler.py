"""Real builds on a machine that has no C++ compiler."""

import pytest

from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells, tvm_matrix, write_case
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend

pytestmark = pytest.mark.tvm

NO_KERNEL = '<ir_version: 8, opset_import: ["" : 14]>\ng (float[2] x) => (float[2] y) { y = Identity(x) }'
EXPORT = """
import casekit
from tvm import relax

x = casekit.relax_var("x", (4,))
relax.build(casekit.relax_module([x], lambda builder: {body}), "llvm").export_library("out.so")
"""


def test_a_program_with_no_kernel_runs_and_an_export_is_not_run(tmp_path):
    write_case(tmp_path / "mine" / "no-kernel", model_onnxtxt=NO_KERNEL)
    for name, body in {"export": "relax.op.negative(x)", "export-no-kernel": "x"}.items():
        toml = 'title = "t"\nfrontends = ["relax"]'
        write_case(tmp_path / "mine" / name, toml, script_py=EXPORT.format(body=body))
    builds = (RELAY_BUILD, RELAX_BUILD)
    for build in builds:  # an install may need programs that are on the PATH
        LocalBackend().provision(catalog()[build], None, print)
    selection = ("--cases", tmp_path / "mine", "--suite=mine", "--tvm", ",".join(builds), "--frontend=relax")
    options = ("--target=cpu", "--backend=local", "--jobs=1", "--no-cache", "--out", tmp_path / "out")
    tvm_matrix("run", *selection, *options, PATH=tmp_path)
    cells = read_cells(tmp_path / "out")
    for build in builds:
        assert cells["mine/no-kernel", build, "relax", "cpu"]["outcome"] == "pass"
        for name in ("export", "export-no-kernel"):
            cell = cells[f"mine/{name}", build, "relax", "cpu"]
            assert (cell["outcome"], "takes a C++ compiler" in cell["message"]) == ("not-run", True), cell
