"""The right values here are worked out from ONNX's text. Arrays stand for what a compiler returned."""

import numpy as np
import onnx
import pytest

from tests.triage.models import text
from tvm_matrix.judge.outcome import decide
from tvm_matrix.model import Observation, Raised
from tvm_matrix.onnx_tools import hearing, runtimes
from tvm_matrix.onnx_tools.disagreements import DISAGREEMENTS, disagreement_on
from tvm_matrix.onnx_tools.steps import Step
from tvm_matrix.onnx_tools.undefined import UNDEFINED, undefined_in
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.onnx.freezing import model_case, onnx_case
from tvm_matrix.results.expectations import same_expectation
from tvm_matrix.values import to_array, to_value

f4, i4, i8 = np.float32, np.int32, np.int64
LARGEST = 2**63 - 1
ROW = f4([[[1, 5, 2, 4, 3]]])
ALL = slice(None)


def step_of(call, *operands, opset=19, results="y"):
    """`call` is an operator with its attributes. An operand that is None is left out."""
    names = ['""' if array is None else f"x{at}" for at, array in enumerate(operands)]
    body = f"() => () {{ {results} = {call}({', '.join(names)}) }}"
    model = onnx.parser.parse_model(text(body, opset, 10))
    values = {
        name: np.asarray(array) for name, array in zip(names, operands, strict=True) if array is not None
    }
    for name, array in values.items():
        code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, code, array.shape))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in model.graph.node[0].output if name)
    return Step(model.graph.node[0], values, model)


def case_of_step(step):
    return onnx_case("mine/case", CaseFile(title="case"), step.model, step.values)


def case_of(body, opset=19, **inputs):
    return onnx_case("mine/case", CaseFile(title="case"), onnx.parser.parse_model(text(body, opset)), inputs)


def outcome(case, *outputs):
    seen = Observation(ending="returned", stage="compare", outputs=tuple(map(to_value, outputs)))
    return decide(case.info, case.expectation, seen).outcome


def backwards(start, end):
    return step_of("Slice", f4([0, 1, 2]), i8([start]), i8([end]), i8([0]), i8([-1]))


def recurrent():
    ones = np.ones((1, 1, 1), f4)
    return step_of("RNN<hidden_size=1, clip=0.5>", ones, ones, ones)


def grouped():
    weights = f4([1, 2, 3, 4, 5, 6, 7, 8]).reshape(4, 2, 1)
    return step_of(
        "ConvTranspose<group=2>", f4([1, 10, 100, 1000]).reshape(1, 4, 1), weights, f4([1, 2, 3, 4])
    )


DILATED = 'kernel_shape=[2], dilations=[3], auto_pad="SAME_{}"'
SETTLED = [
    (step_of('Pad<mode="reflect">', f4([[1, 2]]), i8([0, 2, 0, 0]), opset=13), f4([[1, 2, 1, 2]])),
    (step_of(f"MaxPool<{DILATED.format('UPPER')}>", ROW), f4([[[2, 4, 5, 2, 4]]])),
    (step_of(f"AveragePool<{DILATED.format('LOWER')}>", ROW), f4([[[5, 2, 2.5, 4, 2]]])),
    (step_of('MaxPool<kernel_shape=[2], strides=[2], auto_pad="SAME_LOWER">', ROW), f4([[[1, 5, 4]]])),
    (step_of('MaxPool<kernel_shape=[2], strides=[2], auto_pad="VALID", ceil_mode=1>', ROW), f4([[[5, 4]]])),
    (step_of("AveragePool<kernel_shape=[4], strides=[3], ceil_mode=1>", ROW, opset=22), f4([[[3, 3.5]]])),
    (backwards(-1, LARGEST), f4([])),
    (backwards(-9, -LARGEST), f4([0])),
    (step_of("ReduceSum", i8([2**60, 3])), i8([2**60 + 3])),
    (step_of("ReduceL1", i8([-(2**60), 3])), i8([2**60 + 3])),
    (step_of("ReduceMean", i8([-(2**60), -7])), i8([-(2**59) - 3])),
    (step_of("ReduceProd", i8([3**19, 3**19])), i8([3**38])),
    (step_of("Pow", i8([3]), i8([39])), i8([3**39])),
    (step_of("Softmax", np.zeros((1, 2, 2), f4), opset=11), np.full((1, 2, 2), 0.25, f4)),
    (step_of("BatchNormalization", f4([[1], [3]]), *f4([[1], [0], [0], [1]]), opset=9), f4([[1], [3]])),
    (recurrent(), np.full((1, 1, 1, 1), np.tanh(0.5), f4)),
    (grouped(), f4([32, 44, 7503, 8604]).reshape(1, 4, 1)),
]


@pytest.mark.parametrize(("step", "right"), SETTLED, ids=[step.operator for step, _ in SETTLED])
def test_a_settled_disagreement_leaves_only_the_right_answer_a_say(step, right):
    case = case_of_step(step)
    assert disagreement_on(step).right and outcome(case, right) == "pass"
    try:
        said = [runtimes.run_onnxruntime(step.model, step.values), step.by_reference()]
    except runtimes.OracleRefused:
        return  # Its refusal is the fault that the row settles.
    faulty = [results for results in said if results and not hearing.agree(results, [right])]
    assert faulty, "Both oracles are right now, so the row may be needless."
    assert {outcome(case, *results) for results in faulty} == {"wrong"}


UNSETTLED = [
    (
        step_of("AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1>", ROW),
        f4([[[3, 3, 3]]]),
        f4([[[3, 3, 1.5]]]),
        f4([[[3, 3, 0]]]),
    ),
    (step_of("ReduceMax", f4([1, np.nan, 2])), f4([2]), f4([np.nan]), f4([1])),
    (
        step_of('AveragePool<kernel_shape=[1], strides=[5], auto_pad="SAME_UPPER">', ROW),
        f4([[[1]]]),
        None,
        f4([[[3]]]),
    ),
    (
        step_of("MaxPool<kernel_shape=[1], strides=[5], ceil_mode=1>", ROW),
        f4([[[1]]]),
        f4([[[1, -99]]]),
        f4([[[2, -99]]]),
    ),
    (
        step_of('ConvTranspose<strides=[2], auto_pad="SAME_UPPER">', f4([[[1, 2]]]), f4([[[1]]])),
        f4([[[1, 0, 2]]]),
        None,
        f4([[[1, 2]]]),
    ),
    (
        step_of('Resize<mode="linear">', f4([[0, 6]]), None, f4([1, 1.2])),
        f4([[0, 6]]),
        f4([[0, 4.5]]),
        f4([[0, 3]]),
    ),
]


@pytest.mark.parametrize(
    ("step", "one", "other", "neither"), UNSETTLED, ids=[row[0].operator for row in UNSETTLED]
)
def test_where_it_is_unsettled_either_oracle_is_right_and_the_case_says_so(step, one, other, neither):
    case = case_of_step(step)
    readings = [one, *([] if other is None else [other]), to_array(case.expectation.others[0].outputs[0])]
    assert {outcome(case, reading) for reading in readings} == {"pass"}
    assert outcome(case, neither) == "wrong"
    assert "settle" in case.info.note and step.operator in case.info.note


def test_a_pool_that_onnxruntime_refuses_for_its_negative_padding_is_judged_by_its_shape():
    case = case_of_step(step_of('MaxPool<kernel_shape=[1], strides=[5], auto_pad="SAME_UPPER">', ROW))
    assert (outcome(case, f4([[[1]]])), outcome(case, f4([[[1, 3]]]))) == ("not-run", "wrong")


SCORES = step_of(
    "Attention<is_causal=1, qk_matmul_output_mode=2>",
    *np.zeros((3, 1, 1, 2, 1), f4),
    opset=23,
    results='y, "", "", scores',
)


def test_a_masked_attention_score_may_be_minus_infinity():
    case, mixed = case_of_step(SCORES), np.zeros((1, 1, 2, 1), f4)
    assert outcome(case, mixed, f4([[[[0, -np.inf], [0, 0]]]])) == "pass"
    assert outcome(case, mixed, f4([[[[0, 0], [0, 0]]]])) == "wrong"


def test_every_row_of_the_table_is_tried_above():
    assert {disagreement_on(row[0]) for row in (*SETTLED, *UNSETTLED, [SCORES])} - {None} == set(
        DISAGREEMENTS
    )


def test_a_model_may_need_one_oracle_for_one_node_and_the_other_for_the_next():
    pool = f"p = MaxPool<{DILATED.format('UPPER')}>(x)"
    body = f"""(float[1,1,5] x) => (float[1,5,1] y) {{
        {pool} s = Add(p, x) t = Transpose<perm=[0,2,1]>(s) y = Hardmax(t) }}"""
    case = case_of(body, 12, x=ROW)
    assert outcome(case, f4([0, 1, 0, 0, 0]).reshape(1, 5, 1)) == "pass"
    assert outcome(case, np.ones((1, 5, 1), f4)) == "wrong"


OPEN = [
    (step_of("Cast<to=6>", f4([1e12, np.nan, 2**31, -(2**31), 7])), slice(3)),
    (step_of("CastLike", f4([-1, 256, -0.5, 255.5]), np.uint8([0])), slice(2)),
    (step_of("Cast<to=24>", f4([-1, 2]), opset=24), slice(1)),
    (step_of("Cast<to=7>", np.array(["2.7", "Hello", "3"], object)), slice(2)),
    (step_of("QuantizeLinear", f4([np.nan, 2]), f4(1)), slice(1)),
    (step_of("Div", i4([1, -(2**31), 6]), i4([0, -1, 2])), slice(2)),
    (step_of("Mod", i8([1, 7]), i8([0, 4])), slice(1)),
    (step_of("Pow", i8([2, 2]), i8([-1, 3])), slice(1)),
    (step_of("ReduceSum<keepdims=0>", i4([[2**30, 2**30], [1, 2]]), i8([1])), slice(1)),
    (step_of('BitShift<direction="LEFT">', np.uint8([1, 1]), np.uint8([8, 7])), slice(1)),
    (step_of("ScatterElements", f4([1, 2, 3]), i8([0, -3, 1]), f4([4, 5, 6])), slice(1)),
    (step_of("ScatterND", f4([1, 2, 3]), i8([[0], [0]]), f4([4, 5])), slice(1)),
    (step_of("TopK<sorted=0>", f4([1, 3, 2]), i8([2]), results="y, i"), ALL),
    (step_of("TopK", f4([1, np.nan, 2]), i8([2]), results="y, i"), ALL),
    (step_of("Hardmax", f4([1, np.nan, 2])), ALL),
    (step_of("ReduceMean", f4([])), ALL),
    (step_of("ReduceLogSumExp", i4([])), ALL),
]


@pytest.mark.parametrize(("step", "places"), OPEN, ids=[step.operator for step, _ in OPEN])
def test_what_is_undefined_is_not_judged_and_the_rest_is(step, places):
    case = case_of_step(step)
    first, *rest = (to_array(output).copy() for output in case.expectation.outputs)
    first[places] = 64
    assert outcome(case, first, *rest) == ("not-run" if places == ALL else "pass")
    assert "ONNX does not define" in case.info.note
    assert outcome(case, first[None], *rest) == "wrong"
    if places != ALL:
        first[-1] = 64
        assert outcome(case, first, *rest) == "wrong"


def test_a_stray_defined_value_can_be_wrong_but_makes_no_pass():
    case = case_of_step(step_of("Cast<to=6>", f4([1e12] * 15 + [7])))
    assert [outcome(case, np.full(16, value, i4)) for value in (7, 8)] == ["not-run", "wrong"]


REPEATED = step_of("Slice", f4([1, 2]), i8([0, 0]), i8([1, 2]), i8([0, -1]))


def test_a_repeated_axis_leaves_even_the_shape_open():
    assert outcome(case_of_step(REPEATED), f4([9, 9, 9])) == "not-run"


TOO_LONG = step_of("Compress<axis=0>", np.zeros((0, 3), f4), np.array([True, False, True]))
UNEQUAL_BATCHES = step_of("GatherND<batch_dims=1>", f4([[1, 2]]), i8([[0], [1]]))


@pytest.mark.parametrize("step", [TOO_LONG, UNEQUAL_BATCHES], ids=["Compress", "GatherND"])
def test_operands_that_only_the_text_forbids_leave_the_shape_open(step):
    assert outcome(case_of_step(step), np.zeros((2, 3), f4)) == "not-run"


def test_every_undefined_kind_is_tried_above():
    steps = [REPEATED, TOO_LONG, UNEQUAL_BATCHES, *(step for step, _ in OPEN)]
    with np.errstate(all="ignore"):
        assert {row.what for step in steps for row, _ in undefined_in(step)} == {
            row.what for row in UNDEFINED
        }


BRANCH = "g () => (int32[2,2] r) { r = Cast<to=6>(x) }"
TRIP = """g (int64 trip, bool on, float[2,2] s) => (bool d, float[2,2] t, int32[2,2] r) {
    d = Identity(on) t = Identity(s) r = Cast<to=6>(s) }"""


@pytest.mark.parametrize(
    ("nodes", "undefined"),
    [
        ("t = Transpose(i) y = Add(t, t)", [0, 0, 1, 0]),
        ("y = ReduceSum(i, one)", [1, 0]),
        ("y = Concat<axis=0>(k, i)", [0, 0, 0, 0, 0, 1, 0, 0]),
        ("y = Gather(i, one)", None),
        ("c = Equal(k, k) y = Where(c, k, i)", None),
        ("y = Shape(i)", None),
        ("y = MatMul(i, k)", [1, 1, 1, 1]),
        (f"c = Cast<to=9>(one) y = If<then_branch={BRANCH}, else_branch={BRANCH}>(c)", [0, 1, 0, 0]),
        (f"n = Squeeze(one) c = Cast<to=9>(n) z, y = Loop<body={TRIP}>(n, c, x)", [0, 1, 0, 0]),
        (
            "y = Scan<num_scan_inputs=1, body=g (float[2] s) => (int32[2] r) { r = Cast<to=6>(s) }>(x)",
            [0, 1, 0, 0],
        ),
    ],
)
def test_an_undefined_value_is_followed_through_the_graph(nodes, undefined):
    constants = "<int64[1] one = {1}, int32[2,2] k = {1,2,3,4}>"
    case = case_of(
        f"(float[2,2] x) => (y) {constants} {{ i = Cast<to=6>(x) {nodes} }}", x=f4([[1, 1e12], [3, 4]])
    )
    found = [to_array(places.mask).ravel().tolist() for places in case.expectation.undefined]
    assert found == ([undefined] if undefined else [])


def stopped(case, **how):
    return decide(case.info, case.expectation, Observation(**how)).outcome


def test_an_undefined_index_excuses_a_crash_but_not_another_output():
    body = "(float[2] x) => (float[2] y, float[2] z) { i = Cast<to=7>(x) y = Gather(x, i) z = Neg(x) }"
    case = case_of(body, x=f4([0, 1e30]))
    assert outcome(case, f4([7, 7]), f4([0, -1e30])) == "pass"
    assert outcome(case, f4([7, 7]), f4([0, 1e30])) == "wrong"
    assert stopped(case, ending="signal", signal="SIGSEGV", stage="run") == "not-run"
    assert stopped(case, ending="signal", signal="SIGSEGV", stage="compile") == "crash"


def test_a_division_by_zero_may_be_refused_but_may_not_kill_the_process():
    case = case_of_step(step_of("Div", i4([6]), i4([0])))
    refusal, other = (
        Raised(type="Error", text=said, origin="tvm") for said in ("Divide by zero", "Bad shape")
    )
    assert stopped(case, ending="raised", raised=refusal, stage="compile") == "not-run"
    assert stopped(case, ending="raised", raised=other, stage="compile") == "error"
    assert stopped(case, ending="signal", signal="SIGFPE", stage="run") == "crash"


@pytest.mark.parametrize("step", [OPEN[0][0], UNSETTLED[0][0]], ids=["undefined", "unsettled"])
def test_a_case_is_the_same_as_when_onnxruntime_alone_was_asked(step):
    outputs = tuple(map(to_value, runtimes.run_onnxruntime(step.model, step.values)))
    earlier = model_case("mine/case", CaseFile(title="case"), step.model, step.values, outputs).expectation
    now = case_of_step(step).expectation
    assert now != earlier and same_expectation(earlier, now) and same_expectation(now, earlier)
    edited = earlier.model_copy(update={"outputs": (to_value(np.full_like(to_array(outputs[0]), 99)),)})
    assert not same_expectation(edited, now)


@pytest.mark.parametrize(
    ("wanted", "got", "error"),
    [
        (i8([2**60]), i8([2**60 + 25]), 25),
        (i4([0]), i4([125]), 125),
        (i8([-LARGEST]), i8([LARGEST]), 2 * LARGEST),
    ],
)
def test_an_error_in_integers_is_told_exactly(wanted, got, error):
    case = case_of_step(step_of("Identity", wanted))
    seen = Observation(ending="returned", stage="compare", outputs=(to_value(got),))
    assert decide(case.info, case.expectation, seen).message.endswith(f"the largest error is {error}")
