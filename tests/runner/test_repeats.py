import pytest

from tests.made import SEEN, case, outputs
from tvm_matrix.model import Case, Expectation, OnnxProgram
from tvm_matrix.runner.repeats import observe_steadily

CASE = Case(
    info=case("a"), program=OnnxProgram(kind="onnx", model=""), expectation=Expectation(outputs=outputs(1))
)


@pytest.mark.parametrize(
    ("runs", "stands", "flaky"),
    [
        (["pass"], "pass", False),
        (["error"], "error", False),
        (["wrong", "wrong"], "wrong", False),
        (["wrong", "pass"], "wrong", True),
        (["crash", "pass"], "crash", True),
        (["timeout", "pass"], "pass", True),
        (["broken", "pass"], "pass", False),
    ],
)
def test_an_ending_that_may_be_chance_is_repeated(runs, stands, flaky):
    left = [SEEN[name] for name in runs]
    seen = observe_steadily(CASE, lambda: left.pop(0), None)
    assert (seen, left) == (SEEN[stands].model_copy(update={"flaky": flaky}), [])
