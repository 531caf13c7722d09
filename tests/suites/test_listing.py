"""The text of a program that is stored with its case."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tvm_matrix.programs.cases import MAX_CHARACTERS, inputs_listing, shortened
from tvm_matrix.programs.onnx.listing import model_listing


def model(nodes, initializers=()):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [5, 5]) for name in "xy")
    return helper.make_model(helper.make_graph(nodes, "main", [x], [y], initializers))


def test_small_constants_are_shown_and_weights_never_are():
    weights = numpy_helper.from_array(np.full((5, 5), 0.125, "float32"), "w")
    branch = helper.make_graph([helper.make_node("Constant", [], ["c"], value=weights)], "branch", [], [])
    nodes = [
        helper.make_node("Mul", ["x", "w"], ["a"]),
        helper.make_node("If", ["a"], ["b"], then_branch=branch),
        helper.make_node("LinearRegressor", ["b"], ["c"], coefficients=[0.125] * 25),
        helper.make_node("Reshape", ["c", "shape"], ["y"]),
    ]
    text = model_listing(model(nodes, [weights, numpy_helper.from_array(np.array([25, -1]), "shape")]))
    assert "float[5,5] w" in text
    assert "{25,-1}" in text
    assert "y = Reshape (c, shape)" in text
    assert "0.125" not in text


def test_a_long_program_is_cut_and_says_so():
    text = model_listing(model([helper.make_node("Relu", ["x"], [f"y{n}"]) for n in range(5000)]))
    assert text.count("Relu") == 40
    assert text.endswith("The model has 5,000 nodes.")
    for source in ("x = 1\n" * 9999, "x" * 9999):
        assert len(shortened(source)) < MAX_CHARACTERS + 20
        assert shortened(source).endswith("(cut short)")


def test_a_damaged_constant_does_not_stop_the_case():
    damaged = onnx.TensorProto(name="w", data_type=onnx.TensorProto.FLOAT, dims=[2], raw_data=b"abc")
    assert model_listing(model([helper.make_node("Mul", ["x", "w"], ["y"])], [damaged])) == ""


def test_inputs_show_their_start():
    inputs = {"a": np.arange(20).reshape(2, 10), "b": np.float32("nan"), "c": [np.zeros(1)], "d": None}
    assert inputs_listing(inputs).splitlines() == [
        "a = int64[2, 10]: 0, 1, 2, 3, 4, 5, 6, 7, …",
        "b = float32[]: nan",
        "c = a sequence of 1",
        "d = nothing",
    ]
