"""try, reduce and bisect on real builds."""

import subprocess

import numpy as np
import onnx
import pytest
from typer.testing import CliRunner

from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells, tvm_matrix
from tests.triage.models import FAULTS, VERDICTS, bug, buried, heavy_model, installed, write_model
from tvm_matrix.cli.app import app
from tvm_matrix.errors import BadInput

pytestmark = [pytest.mark.tvm, pytest.mark.usefixtures("shared_probes")]
LOCAL = ("--backend", "local")


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def try_(path, folder, *options, tvm=RELAX_BUILD):
    said = command("try", path, "--tvm", tvm, *LOCAL, "--out", folder / "out", *options).stdout
    return said, {key[1:3]: cell["outcome"] for key, cell in read_cells(folder / "out").items()}


def run_alone(script, build):
    """With nothing of ours in reach."""
    return subprocess.run([installed(build), "-I", script], cwd=script.parent, capture_output=True, text=True)


def test_try_tells_the_whole_story_of_a_report(tmp_path):
    options = ("--dim", "n=3", "--variants", "--save", tmp_path / "mine" / "cast")
    said, outcomes = try_(bug("shape-cast-symbolic"), tmp_path, *options, tvm="0.26,0.27")
    assert (outcomes["0.26", "relax"], outcomes["0.27", "relax"]) == ("error", "pass")
    assert "Fails at import on Relax 0.26; fixed in 0.27." in said
    assert "blocked by node y = Cast(s)" in said
    assert [line for line in said.splitlines() if line.startswith("Workaround")] == [
        "Workaround: Relax 0.26 passed with concrete shapes (x [3, 2])"
    ]
    assert "| 0.26 | Relax | error | import |" in (tmp_path / "out" / "comment.md").read_text()
    assert 'stage = "import"' in (tmp_path / "mine" / "cast" / "case.toml").read_text()
    alone = run_alone(tmp_path / "out" / "reproduce_relax.py", "0.26")
    assert alone.returncode == 1 and "relax.astype" in alone.stderr


def test_try_finds_the_first_diverging_node_on_both_frontends(tmp_path):
    body = "(float[3] x) => (float[3] y) { a = Neg(x) s = Sign(a) b = Abs(s) y = Add(b, b) }"
    np.savez(tmp_path / "in.npz", x=np.float32([1, np.nan, -2]))
    said, outcomes = try_(
        write_model(tmp_path, body), tmp_path, "--inputs", tmp_path / "in.npz", tvm=RELAY_BUILD
    )
    assert set(outcomes.values()) == {"wrong"}
    assert said.count("the first node to diverge is s = Sign(a)") == 2
    assert said.count("and failed in the same way") == 2
    alone = run_alone(tmp_path / "out" / "reproduce_relay.py", RELAY_BUILD)
    assert alone.returncode == 1 and "nan location mismatch" in alone.stderr


def test_try_lists_every_unsupported_operator(tmp_path):
    body = """(float[4,4] x, int64[2] s) => (float y, float[p,4] b, float[4,4] z) {
        r = Relu(x) a, b = Split(r, s) y = Det(r) z = custom.Mine(r) }"""
    said, outcomes = try_(write_model(tmp_path, body), tmp_path)
    assert outcomes[RELAX_BUILD, "relax"] == "unsupported"
    assert "unsupported operators: Det, Mine, Split (as used here)\n" in said


def test_try_gives_no_verdict_without_an_oracle(tmp_path):
    body = "(float[3] x) => (float[3] y) { y = RandomUniformLike(x) }"
    said, outcomes = try_(write_model(tmp_path, body), tmp_path, "--frontend", "relay", tvm=RELAY_BUILD)
    assert outcomes == {(RELAY_BUILD, "relay"): "not-run"}
    assert "There is no oracle" in said


def test_a_script_runs_outside_a_container_only_when_asked(tmp_path):
    script = tmp_path / "bug.py"
    script.write_text("from tvm import relax\nrelax.TupleGetItem(relax.Tuple([]), 3)\n")
    attached = f"mine={installed(RELAX_BUILD)}"
    refused = tvm_matrix("try", script, "--tvm", attached, "--out", tmp_path / "out", status=2)
    assert "--backend local" in refused.stderr and not (tmp_path / "out").exists()
    assert try_(script, tmp_path)[1] == {(RELAX_BUILD, "relax"): "error"}


@pytest.mark.parametrize(("fault", "operator"), [("error", "Pow"), ("wrong", "Sign"), ("crash", "Div")])
def test_a_buried_fault_reduces_to_its_node(tmp_path, fault, operator):
    model, inputs = buried(tmp_path, FAULTS[fault])
    where = ("--tvm", RELAX_BUILD, "--frontend", "relax", *LOCAL, "--output", tmp_path / "small.onnx")
    command("reduce", model, "--inputs", inputs, *where)
    small = onnx.load(tmp_path / "small.onnx")
    onnx.checker.check_model(small, full_check=True)
    assert [node.op_type for node in small.graph.node] == [operator]
    assert set(np.load(tmp_path / "small.inputs.npz")) == {value.name for value in small.graph.input}
    if fault == "crash":
        said, outcomes = try_(tmp_path / "small.onnx", tmp_path, "--inputs", tmp_path / "small.inputs.npz")
        assert outcomes[RELAX_BUILD, "relax"] == "crash" and "and failed in the same way" in said
    elif fault == "error":
        assert "ran out" in command("reduce", model, "--inputs", inputs, *where, "--budget", 0).stderr
        assert onnx.load(tmp_path / "small.onnx") == onnx.load(model)


def test_reduce_refuses_a_model_that_passes(tmp_path):
    where = ("--tvm", RELAX_BUILD, "--frontend", "relax", *LOCAL, "--output", tmp_path / "small.onnx")
    with pytest.raises(BadInput, match="no failure to reduce"):
        command("reduce", bug("control-add"), *where)
    assert not list(tmp_path.iterdir())


def test_bisect_finds_the_release_that_fixed_20117(tmp_path):
    options = ("--tvm", "0.23..0.27", *LOCAL, "--out", tmp_path)
    assert (
        "Relax: the failure was fixed in 0.27."
        in command("bisect", bug("min-two-constants"), *options).stdout
    )


def test_rounding_dimensions_and_the_oracles_limits_are_not_blamed_on_tvm(tmp_path):
    right = {"long-matmul": "pass", "quantize-flip": "pass", "kv-sum-dim": "pass"}
    right["oracle-out-of-memory"] = "not-run"
    models = [VERDICTS / f"{name}.onnxtxt" for name in right]
    said = command("try", *models, "--tvm", RELAX_BUILD, *LOCAL, "--out", tmp_path, "--budget", 0).stdout
    assert {key[0]: cell["outcome"] for key, cell in read_cells(tmp_path).items()} == {
        f"try/{name}": outcome for name, outcome in right.items()
    }
    assert "There is no oracle" in said and "invalid" not in said
    assert not list(tmp_path.rglob("reproduce*"))


def test_an_output_past_the_limit_is_refused_before_anything_runs(tmp_path):
    with pytest.raises(BadInput, match="past the limit of 256 MiB for one tensor"):
        try_(VERDICTS / "output-past-limit.onnxtxt", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("side", "options"), [(3072, ()), (2, ("--fresh",))])
def test_an_output_that_is_never_written_is_wrong(tmp_path, side, options):
    model = tmp_path / "unwritten.onnxtxt"
    model.write_text((VERDICTS / "unwritten-output.onnxtxt").read_text().replace("3072", str(side)))
    try_(model, tmp_path, "--budget", 0, *options)
    cell = read_cells(tmp_path / "out")["try/unwritten", RELAX_BUILD, "relax", "cpu"]
    assert cell["outcome"] == "wrong" and "never written" in cell["message"]


def test_relay_is_given_concrete_shapes_and_says_so(tmp_path):
    models = [VERDICTS / f"{name}.onnxtxt" for name in ("no-oracle-variants", "ids-as-constant")]
    where = ("--tvm", RELAY_BUILD, "--frontend", "relay", *LOCAL, "--out", tmp_path)
    said = command("try", *models, *where, "--variants", "--budget", 0).stdout
    assert "No variant" not in said and said.count("Relay passes only with a workaround on") == 2
    assert said.count("Workaround: Relay 0.19-xtc passed with concrete shapes") == 2


def test_folding_constants_is_a_workaround(tmp_path):
    said, _ = try_(VERDICTS / "scalar-constant-of-shape.onnxtxt", tmp_path, "--variants")
    assert "Workaround: Relax 0.27 passed with its constants folded" in said
    assert [value.name for value in onnx.load(tmp_path / "out" / "workaround_folded.onnx").graph.input] == [
        "x"
    ]


def test_special_values_are_reported_apart_from_the_verdict(tmp_path):
    said, outcomes = try_(write_model(tmp_path, "(float[8] x) => (float[8] y) { y = Sign(x) }"), tmp_path)
    assert outcomes[RELAX_BUILD, "relax"] == "pass"
    assert "with NaN among the inputs, it differs from the oracle" in said
    assert "with infinities or extreme values among the inputs, it agrees" in said


def test_a_reproducer_refers_to_the_weights(tmp_path):
    onnx.save(heavy_model("n = Sqrt(p) s = Sign(n) k = IsNaN(s) y = Cast<to=1>(k)"), tmp_path / "heavy.onnx")
    said, outcomes = try_(tmp_path / "heavy.onnx", tmp_path)
    assert outcomes[RELAX_BUILD, "relax"] == "wrong" and "the first node to diverge is s = Sign(n)" in said
    assert "and failed in the same way" in said
    assert max(file.stat().st_size for file in (tmp_path / "out").rglob("*")) < 1_000_000
    alone = run_alone(tmp_path / "out" / "reproduce_relax.py", RELAX_BUILD)
    assert alone.returncode == 1 and "Mismatched elements" in alone.stderr
