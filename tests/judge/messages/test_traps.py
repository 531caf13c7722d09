"""What fools a keyword grader, and input that could hang one."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tvm_matrix.judge.messages import Capture, assess, derive_facts, normalise, says_unsupported, statements
from tvm_matrix.judge.messages.parsing import parse_log
from tvm_matrix.model import Facts, NodeFacts

FACTS = Facts(op="Add", names=("offset",), values=("37", "53"), line=9)


def met(capture, facts=FACTS):
    return {criterion.name for criterion in assess(capture, facts).criteria if criterion.met}


def test_digits_in_locations_and_addresses_are_not_values():
    text = "[12:37:53] /src/37/op.cc:53: Check failed: ok: The shapes differ at 0x7f3753000037"
    assert "values" not in met(Capture("TVMError", text))


def test_evidence_is_not_stitched_together_from_warnings():
    capture = Capture(
        "ValueError",
        "The shapes do not match",
        stderr="Cannot find config for target=llvm, workload=('add', (37, 53)). A fallback is used.\n"
        "/x/onnx.py:5: UserWarning: Input offset has a strange shape\n  warnings.warn(text)\n",
    )
    assert assess(capture, FACTS).grade == 2
    assert statements(capture) == ["The shapes do not match"]


def test_the_exceptions_type_does_not_lower_a_good_message():
    text = "Add cannot broadcast offset: its size is 37, and 53 is needed"
    types = ("ValueError", "InternalError", "AssertionError", "KeyError")
    assert [assess(Capture(type, text), FACTS).grade for type in types] == [4] * 4


def test_fluent_internal_text_is_internal():
    text = "Cannot convert the given value from type relax.expr.Call to the expected shape type PrimExpr"
    assert assess(Capture("TypeError", text), FACTS).grade == 1


def test_an_echoed_source_line_says_nothing():
    frame = '  File "<site-packages>/tvm/op.py", line 9, in f\n    assert axis < 37, "Add: bad axis"\n'
    capture = Capture("TypeError", "'<' not supported between instances of 'NoneType' and 'int'", frame)
    assert not any("axis" in statement for statement in statements(capture))
    assert not says_unsupported(capture)
    assert met(capture) == {"readable"}


def test_a_name_that_is_also_a_word_must_be_set_off():
    facts = Facts(names=("shape",), values=("37",))
    assert "place" not in met(Capture("ValueError", "The shape has size 37"), facts)
    assert "place" in met(Capture("ValueError", "Input 'shape' has size 37"), facts)


def test_missing_operators_in_any_order_share_a_signature():
    lead = "The following operators are not supported for frontend ONNX: "
    first, second = (
        assess(Capture("OpNotImplemented", lead + ops), Facts()) for ops in ("If, Det", "Det, If")
    )
    assert first.signature == second.signature


@pytest.mark.parametrize("capture", [Capture(), Capture(signal="SIGSEGV"), Capture(stdout="all done here\n")])
def test_no_message_is_grade_0(capture):
    assessment = assess(capture, FACTS)
    assert assessment.grade == 0
    assert all(criterion.evidence for criterion in assessment.criteria)


def test_normalise_removes_what_varies_between_machines():
    text = "\x1b[31m[11:32:39] /home/a/tvm/src/ir/op.cc:65: at 0x7fc926b909c3\x1b[0m, see https://tvm.apache.org/a.html"
    assert normalise(text) == "op.cc:65: at 0x…, see https://tvm.apache.org/a.html"


PIECES = [
    *(
        "a",
        "a/",
        "(",
        ")",
        "'",
        '"',
        " ",
        "\n",
        "1, ",
        "a.",
        "Error",
        "only ",
        "A(a=1, ",
        "| ",
        "^",
        "\x1b[31m",
    ),
    *("ir.Op(span=", "Check failed: ", "a.cc:1: ", '  File "a.py", line 9', "error: ", "#[version", "\ud800"),
    *("The program has been annotated with them", "Error converting operator A, with inputs: ["),
    *("Traceback (most recent call last):\n", "a.py:1: UserWarning: "),
]


@pytest.mark.parametrize("piece", PIECES, ids=ascii)
def test_a_flood_takes_linear_time(piece):
    text = piece * (100_000 // len(piece))
    start = time.process_time()
    for facts in (FACTS, Facts()):
        assess(Capture("TVMError", text, text, text, text), facts)
    parse_log(normalise(text))
    assert time.process_time() - start < 3


texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=25).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.builds(Capture, st.sampled_from(["", "KeyError", "TVMError"]), texts, texts, texts, texts), texts)
def test_any_text_gets_a_whole_assessment(capture, log):
    nodes = [NodeFacts(op="A", names=("a", "", "("), values=("1", ""))] * 2
    for each in (capture, parse_log(log)):
        for facts in (FACTS, Facts(), derive_facts(each, nodes)):
            assessment = assess(each, facts)
            assert 0 <= assessment.grade <= 4
            assert len(assessment.criteria) == 6
            assert 0 < len(assessment.essential) <= 300
            assert "\n" not in assessment.essential
            assessment.essential.encode()
