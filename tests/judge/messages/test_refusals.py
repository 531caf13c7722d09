"""Refusals of valid programs, in the words of real releases."""

import pytest

from tvm_matrix.judge.messages import Capture, assess, says_unsupported
from tvm_matrix.model import Facts


@pytest.mark.parametrize(
    ("text", "unsupported"),
    [
        ("TopK k must be a constant", True),
        ("Constant delta required for Range.", True),
        ("Zero point expected to be a constant", True),
        ("All inputs to infer must be available in params.", True),
        ("Slice requires a statically known input rank.", True),
        ("ScatterND needs a static shape for the last axis of indices, got n", True),
        ("Only constant axes currently supported", True),
        ("Type <class 'tvm.ir.expr.Var'> for size is currently unsupported.", True),
        ("type <class 'tvm.tir.expr.IntImm'> not supported", False),
        ("Dynamic Tile requires known input rank and repeats length.", True),
        ("RoiAlign in Relay only uses avg mode", True),
        ("CodeGenVM cannot handle this intrinsic now: Op(relax.isinf)", True),
        ("CodeGenVM cannot emit this Relax operator directly. Run the appropriate lowering pass", True),
        ("Calls out of a let block are not supported, do you forget to transform", False),
        ("type IntImm not supported", False),
        ("not supported type in emit_te: <class 'numpy.int64'>", False),
        ("Expect Array[IntImm] but got relay.Constant", False),
        ("expected int but got Constant", False),
        ("no value in Constant", False),
    ],
)
def test_what_counts_as_unsupported(text, unsupported):
    assert says_unsupported(Capture("ValueError", text)) == unsupported


def test_an_obscure_refusal_is_no_better_for_being_unsupported():
    assert (
        assess(Capture("AssertionError", "All inputs to infer must be available in params."), Facts()).grade
        == 1
    )


@pytest.mark.parametrize(
    ("op", "values", "text", "grade"),
    [
        ("Pad", ["wrap"], 'Value wrap in attribute "mode" is invalid for operator Pad.', 3),
        ("Gemm", ["3", "2"], "PermuteDims expects as many axes as the ndim. It is 3, and there are 2", 3),
        ("DequantizeLinear", ["float32"], "Unsupported input datatype for operation: float32", 3),
        ("GatherND", ["int32"], "GatherND requires the indices to have int64 dtype. It is int32", 4),
        ("ScatterElements", ["mean"], "Only ['add', 'mul'] reductions are supported, but got mean", 4),
    ],
)
def test_a_wrong_cause_costs_the_top_grade_where_the_program_is_valid(op, values, text, grade):
    capture = Capture("ValueError", text, stdout=f"Error converting operator {op}, with inputs: [image]")
    facts = Facts(op=op, names=("image",), values=tuple(values))
    assert (assess(capture, facts).grade, assess(capture, facts, valid=True).grade) == (4, grade)
