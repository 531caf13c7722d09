"""Reading a file: bad input, generated inputs, and what the oracle's refusals mean."""

import numpy as np
import onnx
import pytest

from tests.support import tvm_matrix
from tests.triage.models import load_first_draw, load_onnx, text, write_model
from tvm_matrix.errors import BadInput
from tvm_matrix.model import FRONTENDS
from tvm_matrix.programs import script as script_kind
from tvm_matrix.programs.kinds import check_saveable, save_case
from tvm_matrix.programs.subject import Brought
from tvm_matrix.values import to_array

ADD = "(float[n,3] a, float[n,3] b) => (float[n,3] y) { y = Add(a, b) }"
ROW = np.ones((1, 3), "float32")


def weighted_model():
    model = onnx.parser.parse_model(text("(float[64] x) => (float[64] y) { y = Mul(x, w) }"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(64, 2, "float32"), "w"))
    return model


@pytest.mark.parametrize(
    ("arrays", "dims", "cause"),
    [
        ({"aa": ROW}, [], "no input named 'aa'. Did you mean 'a'"),
        ({"a": ROW.T}, [], r"'a' has shape \[3, 1\], and the model declares \[n, 3\]"),
        ({"a": ROW[0]}, [], r"'a' has shape \[3\]"),
        ({"a": ROW.astype(float)}, [], "'a' has dtype float64, and the model declares float32"),
        ({"a": ROW, "b": np.ones((2, 3), "float32")}, [], "n is already 1"),
        ({"a": ROW}, ["n=4"], "n is already 4"),
        ({"a": np.array([{}])}, [], "not a readable .npz"),
        ({}, [], "holds no arrays"),
        ({"a": ROW}, ["m=4"], "no symbolic dimension 'm'"),
        ({"a": ROW}, ["n=-1"], "not NAME=SIZE"),
    ],
)
def test_bad_inputs_name_the_cause(helper, tmp_path, arrays, dims, cause):
    np.savez(tmp_path / "in.npz", **arrays)
    with pytest.raises(BadInput, match=cause):
        load_onnx(helper, write_model(tmp_path, ADD), tmp_path / "in.npz", dims)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (weighted_model().SerializeToString()[:150], "cut short"),
        (b"<html>", "ONNX model"),
        (b"", "the file is empty"),
    ],
)
def test_an_unreadable_model_is_bad_input(helper, tmp_path, content, cause):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        load_onnx(helper, tmp_path / "m.onnx")


def test_external_data_is_read_and_its_loss_exits_2(helper, tmp_path):
    path = tmp_path / "m.onnx"
    onnx.save(weighted_model(), path, save_as_external_data=True, location="w.bin", size_threshold=0)
    subject = load_onnx(helper, path)
    assert np.array_equal(to_array(subject.answer.outputs[0]), 2 * subject.specimen.inputs["x"])
    (tmp_path / "w.bin").unlink()
    assert "w.bin" in tvm_matrix("try", path, "--out", tmp_path / "out", status=2).stderr


def test_dimensions_are_fed_and_stay_symbolic(helper, tmp_path):
    np.savez(tmp_path / "in.npz", a=np.ones((5, 3), ">f4"))
    for options in ({"dims": ["n=5"]}, {"inputs": tmp_path / "in.npz"}):
        model, inputs = load_onnx(helper, write_model(tmp_path, ADD), **options).specimen
        assert inputs["b"].shape == (5, 3)
        assert model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "n"


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("(float[2] x, int32[40] i) => (float[40] y) { j = Cast<to=7>(i) y = Gather(x, j) }", (40,)),
        ("(float[2,6] x, int64[2] s) => (float[3,4] y) { y = Reshape(x, s) }", (3, 4)),
        ("(float[2,1,3] x, int64[1] a) => (float[2,3] y) { y = Squeeze(x, a) }", (2, 3)),
        ("(float[2,5,3] x, int64[1] a) => (float[2,3] y) { y = ReduceSum<keepdims=0>(x, a) }", (2, 3)),
        ("(float[5] x, int64[2] s) => (float[p] y, float[q] z) { y, z = Split(x, s) }", (3,)),
        (
            "(float[4,6] x, int64[1] s, int64[1] e, int64[1] a) => (float[4,2] y) { y = Slice(x,s,e,a) }",
            (4, 2),
        ),
        ("(int32[40] a, int32[40] b) => (int32[40] y) { y = Div(a, b) }", (40,)),
        ("(float[40] a, float[40] b) => (float[40] y) { c = Log(a) d = Pow(b, c) y = Sqrt(d) }", (40,)),
        ("(float[40] a) => (float[40] y) { b = Add(a, a) y = Log(b) }", (40,)),
        ("(float[n,1,h,w] x, float[1,1,5,5] k) => (float[n,1,p,q] y) { y = Conv(x, k) }", (2, 1, 28, 28)),
    ],
)
def test_generated_inputs_are_valid(helper, tmp_path, body, shape):
    subject = load_onnx(helper, write_model(tmp_path, body))
    output = to_array(subject.answer.outputs[0])
    assert output.shape == shape and np.isfinite(output).all()
    assert load_onnx(helper, subject.path).case.info.digest == subject.case.info.digest


def test_masks_are_ones_and_scatter_indices_distinct(helper, tmp_path):
    body = """(float[6] x, int64[6] i, int64[6] attention_mask) => (float[6] y) {
        u = Cast<to=1>(attention_mask) y = ScatterElements(x, i, u) }"""
    inputs = load_onnx(helper, write_model(tmp_path, body)).specimen.inputs
    assert inputs["attention_mask"].tolist() == [1] * 6
    assert sorted(inputs["i"]) == list(range(6))


@pytest.mark.parametrize(
    ("body", "versions", "status"),
    [
        ("(float[2,3] x) => (float[p,q] y) { y = Flatten<axis=4>(x) }", {}, "invalid"),
        ("(float[2] x) => (float[2] y) { y = Rellu(x) }", {}, "invalid"),
        ("(float[2,3] x) => (float[p] y) <int64[1] s = {5}> { y = Reshape(x, s) }", {}, "invalid"),
        ("(float[2] x, float[2] z) => (float[2] y) { y = Add(x, z) }", {"opset": 5}, "valid"),
        ("(bfloat16[2] x) => (bfloat16[2] y) { y = Neg(x) }", {}, "valid"),
        ("(float[2] x) => (float[2] y) { y = Relu(x) }", {"ir_version": 99}, "valid"),
        ("(float[2] x) => (float[2] y) { y = Relu(x) }", {"opset": 99}, "unknown"),
        ("(float[2] x) => (float[2] y) { y = custom.Mine(x) }", {}, "unknown"),
        ("(float[2] x) => (float[2] y) { y = RandomNormalLike(x) }", {}, "unknown"),
        (
            "(float[2] x, int64[1] i) => (float[1] y) <int64 k = {99}> { j = Add(i, k) y = Gather(x, j) }",
            {},
            "unknown",
        ),
    ],
)
def test_only_a_refusal_of_the_model_makes_it_invalid(helper, tmp_path, body, versions, status):
    subject = load_onnx(helper, write_model(tmp_path, body, **versions))
    assert subject.answer.status == status
    assert subject.case.info.invalid == (status == "invalid")
    assert bool(subject.case.expectation.no_oracle) == (status == "unknown")
    assert subject.case.expectation.doubtful_inputs == ("Gather" in body)


def test_given_inputs_that_the_oracle_refuses_are_invalid(helper, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.float32([1, 2]), i=np.int64([2]))
    model = write_model(tmp_path, "(float[2] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    assert load_onnx(helper, model, tmp_path / "in.npz").case.info.invalid


@pytest.mark.parametrize(
    ("source", "frontends"),
    [
        ("from tvm import relay", ("relay",)),
        ("from tvm.script import relax as R  # unlike relay", ("relax",)),
        ("import tvm\ntvm.relay.var('x')", ("relay",)),
        ("from tvm.relax.frontend.onnx import from_onnx", ("relax",)),
        ("from tvm import te", FRONTENDS),
    ],
)
def test_a_scripts_frontend_comes_from_its_imports(tmp_path, source, frontends):
    (tmp_path / "bug.py").write_text(source)
    (subject,) = script_kind.load(Brought.of("script", tmp_path / "bug.py", tmp_path / "bug.py"), None)
    assert subject.case.info.frontends == frontends


@pytest.mark.parametrize(
    "body",
    [
        '(float[n,300] "a/b:0", int64[2] i) => (float[2,300] y) { y = Gather("a/b:0", i) }',
        "(bfloat16[2] x) => (bfloat16[2] y) { y = Neg(x) }",
        "(float16[3] x, bool c) => (float16[3] y) { y = Where(c, x, x) }",
        "(float[2,3] x) => (float[p,q] y) { y = Flatten<axis=4>(x) }",
    ],
)
def test_a_saved_case_is_the_same_case(helper, tmp_path, body):
    subject, folder = load_first_draw(helper, write_model(tmp_path, body)), tmp_path / "mine" / "saved"
    save_case(subject, folder, None, "https://github.com/apache/tvm/issues/20117")
    (case,) = helper.call("tvm_matrix.programs.kinds:freeze_folder", folder, "mine/saved")
    assert (case.info.digest, case.info.invalid) == (subject.case.info.digest, subject.case.info.invalid)
    assert case.expectation == subject.case.expectation
    with pytest.raises(BadInput, match="already exists"):
        check_saveable(subject, folder)
