"""numpy stands for a compiler here: it rounds in another order than onnxruntime, or has a planted fault."""

import numpy as np
import pytest

from tests.triage.models import load_first_draw, write_model
from tvm_matrix.judge.numeric import first_mismatch
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Observation
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.values import to_array, to_value

PRODUCT = "(float[32,1536] x, float[1536,64] w) => (float[32,64] y) { y = MatMul(x, w) }"
SMALL = "(float[64] x) => (float[64] y) <float k = {1e-6}> { y = Mul(x, k) }"
QUANTISED = """(float[256,384] x, float[384,384] w) => (uint8[256,384] y) {
    p = MatMul(x, w) y, s, z = DynamicQuantizeLinear(p) }"""
ROUNDED = "(float[4096] x) => (int32[4096] y) { r = Round(x) y = Cast<to=6>(r) }"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    with Isolated() as helper:
        yield lambda body, **options: load_first_draw(
            helper, write_model(tmp_path_factory.mktemp("model"), body), **options
        )


def judged(subject, output):
    seen = Observation(ending="returned", stage="compare", outputs=(to_value(output),))
    return decide(subject.case.info, subject.case.expectation, seen)


def summed_in_order(x, w):
    total = np.zeros((len(x), w.shape[1]), "float32")
    for column, row in zip(x.T, w, strict=True):
        total += np.outer(column, row)
    return total


def test_a_long_sum_may_round_but_not_lose_a_term_or_its_precision(load):
    subject = load(PRODUCT)
    x, w = subject.specimen.inputs.values()
    decision = judged(subject, summed_in_order(x, w))
    assert decision.outcome == "pass" and decision.message.startswith("The largest error is")
    assert judged(subject, x[:, 1:] @ w[1:]).outcome == "wrong"
    assert judged(subject, x.astype("float16").astype("float32") @ w).outcome == "wrong"
    assert judged(subject, x @ w * np.float32(1.001)).outcome == "wrong"


def test_a_tolerance_that_is_given_holds_as_it_stands(load):
    subject = load(PRODUCT, rtol=0, atol=1e-7)
    assert judged(subject, summed_in_order(*subject.specimen.inputs.values())).outcome == "wrong"


def test_small_outputs_do_not_hide_under_the_absolute_tolerance(load):
    subject = load(SMALL)
    right = to_array(subject.answer.outputs[0])
    assert [judged(subject, got).outcome for got in (right, 0 * right)] == ["pass", "wrong"]


def test_a_tie_may_flip_a_few_integers_by_one(load):
    subject = load(QUANTISED)
    right = to_array(subject.answer.outputs[0])
    flipped, far = right.copy(), right.copy()
    flipped[0, 0] ^= 1
    far[0, 0] ^= 2
    outcomes = [judged(subject, got).outcome for got in (flipped, far, right ^ 1)]
    assert outcomes == ["pass", "wrong", "wrong"]


def test_integers_that_no_rounding_precedes_stay_exact(load):
    subject = load(ROUNDED)
    got = to_array(subject.answer.outputs[0]).copy()
    got[7] += 1
    assert judged(subject, got).outcome == "wrong"


@pytest.mark.parametrize(("got", "aspect"), [([1.0, 2e-7], "rounding"), ([1.0, 0.01], "values")])
def test_a_mismatch_says_whether_it_is_rounding(got, aspect):
    mismatch = first_mismatch([to_value(np.float32([1, 0]))], [to_value(np.float32(got))], 1e-3, 1e-7)
    assert (mismatch.aspect, mismatch.largest_error) == (aspect, pytest.approx(got[1]))
