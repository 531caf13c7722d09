"""A failing cell is retried as the release's own tests would run it."""

import pytest

from tests import made
from tests.support import RELAX_BUILD, RELAY_BUILD, read_cells, write_case
from tvm_matrix.model import Case, Expectation, OnnxProgram
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.retries import recalled, with_retries

HEAD = '<ir_version: 8, opset_import: ["" : 15]>\n'
BATCH_NORM = f"""{HEAD}g (float[2,3,2] x, float[3] s, float[3] b, float[3] m) => (float[2,3,2] y)
<float[3] v = {{0.5, 1, 2}}> {{ y = BatchNormalization(x, s, b, m, v) }}"""
EMPTY_AXES = f"{HEAD}g (float[3,2] x, int64[0] axes) => (float[1,1] y) {{ y = ReduceSum(x, axes) }}"


def seen(outcome, *untried, **fields):
    return made.SEEN[outcome].model_copy(update={"untried": untried, **fields})


def task(**info):
    expectation = Expectation(outputs=made.outputs(1))
    case = Case(
        info=made.case("s/a", **info), expectation=expectation, program=OnnxProgram(kind="onnx", model="")
    )
    return Task(case, "0.19", "relay", "cpu")


def retried(first, answers, **info):
    """`answers` must be used up, in their order."""
    asked = []

    def observe(retry):
        asked.append(retry.case.program.remedies)
        return answers[asked[-1]]

    result = with_retries(task(**info), first, observe)
    assert asked == list(answers)
    return result


def test_the_fewest_remedies_that_work_are_reported():
    first = seen("error", "shapes", "vm")
    singly = {("shapes",): seen("error", "vm"), ("vm",): seen("pass")}
    assert retried(first, singly).needed == ("vm",)
    both = {**singly, ("vm",): seen("wrong", "shapes"), ("shapes", "vm"): seen("pass")}
    assert (retried(first, both).needed, retried(first, both).first) == (("shapes", "vm"), first)


def test_a_retry_that_fails_leaves_the_first_failure():
    first = seen("crash", "vm")
    assert retried(first, {("vm",): seen("wrong")}) == first


@pytest.mark.parametrize(
    ("first", "info"),
    [
        (seen("pass", "vm"), {}),
        (seen("error"), {}),
        (seen("timeout", "vm"), {}),
        (seen("wrong", "vm", flaky=True), {}),
        (seen("error", "vm"), {"report": "https://example.org/1"}),
        (seen("pass", "vm"), {"invalid": True}),
        (seen("crash", "vm"), {"invalid": True}),
    ],
)
def test_what_is_never_retried(first, info):
    assert retried(first, {}, **info) == first


def test_a_cached_failure_is_no_answer_until_its_retry_is_cached():
    cache = {(): seen("error", "vm")}
    assert recalled(task(), lambda one: cache.get(one.case.program.remedies)) is None
    cache["vm",] = seen("pass")
    assert recalled(task(), lambda one: cache.get(one.case.program.remedies)).needed == ("vm",)


@pytest.mark.tvm
def test_real_builds_pass_and_say_what_they_needed(tmp_path):
    root = tmp_path / "own"
    write_case(root / "batch-norm", 'title = "t"\nfrontends = ["relax"]', model_onnxtxt=BATCH_NORM)
    reported = 'title = "t"\nfrontends = ["relax"]\nreport = "https://example.org/1"'
    write_case(root / "reported", reported, model_onnxtxt=BATCH_NORM)
    write_case(root / "empty-axes", 'title = "t"\nfrontends = ["relay"]', model_onnxtxt=EMPTY_AXES)
    options = ("--backend=local", "--target=cpu", "--jobs=1", "--out", tmp_path / "out")
    made.command("run", "--cases", root, "--suite=own", "--tvm", RELAY_BUILD, *options)
    cells = {key[0].removeprefix("own/"): cell for key, cell in read_cells(tmp_path / "out").items()}
    assert {name: (cell["outcome"], cell["needed"]) for name, cell in cells.items()} == {
        "batch-norm": ("pass", ["decompose"]),
        "reported": ("wrong", []),
        "empty-axes": ("pass", ["shapes"]),
    }
    assert "DecomposeOpsForInference before compiling. Without that: Wrong" in cells["batch-norm"]["message"]
    made.command("run", "-k", "ops/batch-norm", "--frontend=relax", "--tvm", RELAX_BUILD, *options)
    assert [cell["needed"] for cell in read_cells(tmp_path / "out").values()] == [["decompose"]]


@pytest.mark.tvm
def test_the_six_tests_that_upstream_runs_on_relay_pass(tmp_path):
    names = [f"optional_{verb}_element" for verb in ("get", "has")]
    for kind in ("default_axes_keepdims", "empty_axes_input_noop"):
        names += [f"reduce_sum_{kind}_example", f"reduce_sum_{kind}_random"]
    ids = {f"conformance/1.12/test_{name}" for name in names}
    options = ("--frontend=relay", "--target=cpu", "--backend=local", "--jobs=1", "--out", tmp_path)
    made.command("run", "--suite=conformance", "--tvm", RELAY_BUILD, *options, *(f"-k{id}" for id in ids))
    cells = [cell for key, cell in read_cells(tmp_path).items() if key[0] in ids]
    assert [(cell["outcome"], bool(cell["needed"])) for cell in cells] == [("pass", True)] * 6
