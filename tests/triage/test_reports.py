"""Reports as people bring them, on real builds. `reports/truth.json` was measured with plain scripts."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.made import command
from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells
from tests.triage.models import bug
from tvm_matrix import load, try_model
from tvm_matrix.output.triage_folder import writing_in

pytestmark = [pytest.mark.tvm, pytest.mark.usefixtures("shared_probes")]
REPORTS, KINDS = (Path(__file__).with_name(name) for name in ("reports", "kinds"))
TRUTH = json.loads((REPORTS / "truth.json").read_text())
WITH_TORCH = "torch_export_none.py"
LOCAL = ("--backend=local", "--jobs=1")


def tried(files, tvm, **options):
    return try_model(files, tvm=tvm, backend="local", jobs=1, **{"budget": 0} | options)


def cells_of(result, name):
    return {f"{cell.build}/{cell.frontend}": cell for cell in result.cells if cell.case == f"try/{name}"}


def line_of(result, name):
    return next(line for line in result.sentence.splitlines() if line.startswith(name))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def reports(out):
    return tried([REPORTS / name for name in TRUTH if name != WITH_TORCH], "0.19-xtc,0.25,0.27", out=out)


@pytest.fixture(scope="module")
def kinds():
    return tried(KINDS, RELAX_BUILD)


@pytest.mark.parametrize("name", [name for name in TRUTH if name != WITH_TORCH])
def test_a_report_has_its_true_outcomes(reports, name):
    stem = Path(name).stem + "+model" * (name == "only_saves_model.py")
    for case, wanted in {
        stem: TRUTH[name]["cells"],
        f"{stem}+ported": TRUTH[name].get("if_ported", {}),
    }.items():
        found = {
            key: cell.outcome.replace("unsupported", "error") for key, cell in cells_of(reports, case).items()
        }
        if name == "cuda_relay_no_codegen.py":
            found = {
                key.replace("/relay", "/relax") if found[key] == "n/a" else key: found[key] for key in found
            }
        assert {key: found.get(key) for key in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (
            "cuda_builder",
            "fails at compile on Relax 0.25. Was not run to its end on 0.19-xtc, for lack of CUDA.",
        ),
        (
            "cuda_builder",
            "Does not run on 0.27, for lack of tvm.relax.TensorStructInfo. Ported: fails at compile",
        ),
        ("drift_target", "Ported: Relax ran to the end, with nothing checked, on 0.25 and 0.27."),
        ("catches", "as unsupported on Relax 0.19-xtc; fails at import on 0.25"),
        ("prints", "gives wrong results on Relax 0.19-xtc, 0.25 and 0.27. Its model: gives wrong results"),
    ],
)
def test_the_sentence_speaks_of_every_build(reports, name, words):
    assert words in line_of(reports, name)


def test_an_old_name_comes_with_its_replacement(reports):
    assert cells_of(reports, "cuda_builder_renamed_class")["0.27/relax"].message == (
        "This release lacks tvm.relax.TensorStructInfo; use tvm.relax.TensorType."
    )
    assert cells_of(reports, "drift_keyword_in_tvmscript")["0.27/relax"].message.endswith("use out_ty.")
    assert any('use {"kind": "llvm", "num-cores": 2}' in remark for remark in reports.remarks)


def test_one_folder_holds_the_results_and_what_was_printed(reports, out):
    assert load(out).cells == reports.cells
    comment = (out / "comment.md").read_text()
    assert "compiled gives  [3. 0. 0.]" in comment and "+the import raised OpNotImplemented" in comment
    assert "so the model ran at opset 21, which is equivalent" in comment
    lifted = out / "try" / "prints_difference+model"
    assert onnx.load(lifted / "model.onnx").graph.node[0].op_type == "Relu"
    assert np.isnan(np.load(lifted / "model.inputs.npz")["a"][1])


@pytest.mark.parametrize("name", [name for name in TRUTH if "node" in TRUTH[name]])
def test_the_node_at_fault_is_named(name):
    remarks = tried(REPORTS / name, RELAY_BUILD, frontend="relax", budget=120).remarks
    blame = next(remark for remark in remarks if " node " in remark and remark.startswith("Relax"))
    assert f"= {TRUTH[name]['node']}(" in blame


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("accepts_invalid_model", "pass", "only over a model that is invalid"),
        ("refuses_invalid_model", "pass", "only over a model that is invalid"),
        ("asserts_only_beforehand", "pass", "Nothing was checked"),
        ("crashes", "crash", "Killed by SIGFPE"),
        ("crashes+model", "crash", "Killed by SIGFPE"),
        ("expects_in_vain", "wrong", "DID NOT RAISE"),
        ("has_too_tight_a_check", "wrong", "TVM's outputs match the oracle"),
        ("has_too_tight_a_check+model", "pass", ""),
        ("lacks_its_attachment", "broken", "reads attached.onnx, which is not beside it"),
        ("leaves_versions_to_onnx", "wrong", "0.0 where nan was expected"),
        ("leaves_versions_to_onnx+model", "wrong", "0.0 where nan was expected"),
        ("needs_a_package", "not-run", "--with"),
        ("needs_arguments", "broken", "--model"),
        ("suppresses_the_error", "error", "no-such-target"),
        ("tries_several_models", "n/a", "tvm.nd"),
        ("tries_several_models+ported", "wrong", "0.0 where nan was expected"),
        ("tries_several_models+model1", "pass", ""),
        ("tries_several_models+model2", "wrong", "0.0 where nan was expected"),
    ],
)
def test_each_kind_of_script(kinds, name, outcome, words):
    cell = cells_of(kinds, name)[f"{RELAX_BUILD}/relax"]
    assert (cell.outcome, words in cell.message) == (outcome, True), cell.message


def test_what_else_scripts_do(kinds):
    assert line_of(kinds, "expects_the_error") == f"expects_the_error.py: Relax passes on {RELAX_BUILD}."
    on_devices = {cell.target: cell.outcome for cell in kinds.cells if cell.case == "try/asserts_a_device"}
    assert on_devices == {"cpu": "not-run", "cuda-sim": "pass"}
    assert any(text.startswith("gives_sizes") and "a float32[7, 2]" in text for text in kinds.remarks)
    assert "built" in [printed.text for printed in kinds.printed]


def test_with_adds_a_package_and_leaves_the_build_as_it_is(kinds):
    result = tried(KINDS / "needs_a_package.py", RELAX_BUILD, packages=["tabulate"])
    assert ([cell.outcome for cell in result.cells], result.printed[0].text) == (["pass"], "one  1")
    assert result.results.builds[0].install == kinds.results.builds[0].install


def test_static_gives_tvm_the_sizes():
    results = [tried(bug("shape-cast-symbolic"), "0.25", frontend="relax", static=on) for on in (False, True)]
    assert [result.cells[0].outcome for result in results] == ["error", "pass"]


def test_variants_are_tried_on_a_scripts_model(tmp_path):
    text = bug("shape-cast-symbolic").read_text()
    (tmp_path / "bug.py").write_text(
        f"import onnx.parser, tvm.relax.frontend.onnx as it\nit.from_onnx(onnx.parser.parse_model({text!r}))"
    )
    remarks = tried(tmp_path / "bug.py", "0.25", variants=True, budget=120).remarks
    assert any("Workaround: Relax 0.25 passed with concrete shapes" in remark for remark in remarks)


def test_reduce_takes_a_script(tmp_path):
    where = ("--tvm=0.25", "--frontend=relax", "--backend=local", "--output", tmp_path / "small.onnx")
    command("reduce", REPORTS / "loads_file_beside_it.py", *where)
    assert [node.op_type for node in onnx.load(tmp_path / "small.onnx").graph.node] == [
        "Squeeze",
        "Transpose",
    ]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (REPORTS / "drift_keyword_in_tvmscript.py", "the two ends do not differ"),
        (REPORTS / "cuda_builder_renamed_class.py", "the two ends do not differ: both fail in the same way"),
        (KINDS / "accepts_invalid_model.py", "the failure was fixed after 0.25, and by 0.27"),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_bisect_follows_the_bug_and_not_the_drift(tmp_path, script, words):
    assert words in command("bisect", script, "--tvm=0.25,0.27", *LOCAL, "--out", tmp_path)


def test_pytorch_comes_as_a_script_or_a_module(tmp_path):
    (tmp_path / "branching.py").write_text(
        "import torch\nweights = torch.randn(64, 2048)\n"
        "class Net(torch.nn.Module):\n    def forward(self, x):\n"
        "        return torch.nn.functional.linear(x, weights) if x.dim() == 2 else x\n"
        "def build():\n    return Net()\n"
    )
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(1, 2048)).astype("float32"))
    options = (f"--tvm={RELAX_BUILD}", "--frontend=relax", *LOCAL, "--out", tmp_path / "out")
    found = {}
    for arguments in ([REPORTS / WITH_TORCH], [tmp_path / "branching.py", "--inputs", tmp_path / "x.npy"]):
        command("try", *arguments, *options)
        found |= {key[0]: cell["outcome"] for key, cell in read_cells(tmp_path / "out").items()}
    assert found == {
        "try/torch_export_none": "pass",
        "try/torch_export_none+model+export": "pass",
        "try/branching+export": "pass",
        "try/branching+fx": "not-run",
    }


def test_a_scripts_comment_has_its_models_reproducer_and_no_earlier_file_stays(tmp_path):
    with writing_in(tmp_path) as writing, writing(tmp_path / "reproduce_relay.py") as earlier:
        earlier.write(b"pass")
    tried(REPORTS / "prints_difference.py", RELAX_BUILD, out=tmp_path, save=tmp_path / "case")
    assert "reproduce_relax.py (prints_difference.py, its model)" in (tmp_path / "comment.md").read_text()
    assert [path.name for path in tmp_path.glob("*.py")] == ["reproduce_script.py"]
    assert 'outcome = "wrong"' in (tmp_path / "case" / "case.toml").read_text()
