import dataclasses
import re

import pytest

import tvm_matrix
from tests.made import saved
from tests.store.test_stored_results import FORMAT_1
from tests.support import ROOT, read_cells
from tvm_matrix.interface.arguments import Options
from tvm_matrix.options import RunOptions


@pytest.mark.tvm
def test_the_documented_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out.startswith("--target: unknown value 'tpu'. Did you mean 'cpu'?")
    written = {"latest", "relu.onnxtxt", "min.onnxtxt", "small.onnx", "small.inputs.npz", "deploy.py", "hunt"}
    assert {path.name for path in tmp_path.iterdir()} == written


def test_every_option_of_the_command_is_one_of_the_functions():
    assert {field.name for field in dataclasses.fields(RunOptions)} == {"out", *Options.__annotations__}


def test_loaded_cells_have_the_fields_of_results_json():
    stored = read_cells(FORMAT_1)
    for cell in tvm_matrix.load(str(FORMAT_1)).cells:
        assert all(hasattr(cell, name) for name in stored[cell.key])
        assert cell.outcome == stored.pop(cell.key)["outcome"]
    assert not stored


def test_check_and_compare_write_nothing_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "old", {"a 0.26": "pass"})
    saved(tmp_path / "new", {"a 0.25": "pass", "a 0.26": "wrong"})
    before = set(tmp_path.rglob("*"))
    checked = tvm_matrix.check("new", "old", reruns=0)
    assert (checked.status, checked.passed) == (1, False)
    for found in (checked, tvm_matrix.compare("0.25", "0.26", results="new")):
        assert [(change.case.id, change.new.outcome) for change in found.regressions] == [("a", "wrong")]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("options", "error", "said"),
    [
        ({"tvm": 0.20}, tvm_matrix.BadInput, 'as in "0.20"'),
        ({"tvm": ["0.27", 0.26]}, tvm_matrix.BadInput, "give text"),
        ({"jobs": 0}, tvm_matrix.BadInput, "from 1 up"),
        ({"suites": "ops"}, TypeError, "Did you mean 'suite'"),
    ],
)
def test_bad_arguments_name_their_cause(options, error, said):
    with pytest.raises(error, match=said):
        tvm_matrix.run(**options)
