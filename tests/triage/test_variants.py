import pytest

from tests.triage.models import VERDICTS, load_onnx, write_model
from tvm_matrix.render.triage.sentences import attempt_sentences
from tvm_matrix.triage.search.variants import Attempts, variants_of


def inputs_by_variant(helper, path):
    return {one.name: list(one.specimen.inputs) for one in variants_of(helper, load_onnx(helper, path))}


def test_data_is_never_frozen(helper):
    variants = inputs_by_variant(helper, VERDICTS / "ids-as-constant.onnxtxt")
    assert "concrete" in variants and all(inputs == ["input_ids"] for inputs in variants.values())


def test_a_setting_may_be_frozen(helper, tmp_path):
    body = "(float[2,5] x, int64 axis) => (float[2,5] y) { y = CumSum(x, axis) }"
    assert inputs_by_variant(helper, write_model(tmp_path, body))["const"] == ["x"]


def test_a_model_with_no_oracle_has_variants_too(helper, tmp_path):
    body = "(float[n] x) => (float[n] y) { y = RandomUniformLike(x) }"
    assert "concrete" in inputs_by_variant(helper, write_model(tmp_path, body))


@pytest.mark.parametrize(
    ("attempts", "start"),
    [
        (Attempts([], []), "No variant was tried"),
        (Attempts([], [], out_of_time=True), "--budget ran out"),
        (
            Attempts([], ["concrete shapes"]),
            "No variant passed where the model fails. Tried: concrete shapes",
        ),
    ],
)
def test_no_variant_passed_is_said_only_of_those_that_were_tried(attempts, start):
    (sentence,) = attempt_sentences(attempts)
    assert sentence.startswith(start)
