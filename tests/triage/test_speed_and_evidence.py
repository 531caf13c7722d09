import pytest

from tests.made import build, case, record
from tests.timings import series, timed
from tvm_matrix.cli.options import with_list_of_recorded
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.render.triage.evidence import evidence_remarks
from tvm_matrix.render.triage.speed import speed_sentences
from tvm_matrix.results.operator_evidence import without_a_binary


@pytest.mark.parametrize(
    ("new", "sentence"),
    [
        (
            timed(1680, recommended=900, onnxruntime=series(30)),
            "It runs 9.3 times slower on Relax 0.27 than on Relay 0.19 (1.68 s against 180 ms); "
            "with the recommended pipeline it runs 5.0 times slower (900 ms); onnxruntime takes 30 ms; "
            "Relax needs tuning to be fast on a CPU, and docs/leaving-relay.md#what-helps shows how.",
        ),
        (
            timed(185),
            "It is no slower or faster beyond the noise on Relax 0.27 than on Relay 0.19 "
            "(185 ms against 180 ms).",
        ),
        (
            timed(200, 300, 400),
            "It is no slower or faster beyond the noise on Relax 0.27 than on Relay 0.19 "
            "(300 ms against 180 ms, with noise of 2.2 times).",
        ),
        (
            timed(900, 900),
            "It runs in 180 ms on Relay 0.19 and in 900 ms on Relax 0.27; "
            "these are not compared, because a side has fewer than 3 rounds.",
        ),
        (timed(1, outcome="wrong"), "It runs in 180 ms on Relay 0.19."),
    ],
)
def test_one_sentence_says_how_the_speed_changed(new, sentence):
    made = record({"try/m 0.19 relay": timed(180), "try/m 0.27": new})
    assert speed_sentences(judge_record(made)) == [sentence]


def evidence(releases, operators, builds=()):
    cells = {f"try/m {info.id}": "not-run" for info in builds} | {"try/m 0.27": "pass"}
    made = record(cells, builds, [case("try/m", kind="onnx", operators=operators)])
    return evidence_remarks(judge_record(made), releases)


def test_recorded_tests_are_marked_as_evidence_with_the_worst_operator_first():
    heading, *lines = evidence(["0.16", "0.17", "0.18", "0.20"], ("Relu", "Add", "Celu", "Unheard"))
    assert heading.startswith("Evidence, not a run")
    assert lines == [
        "Recorded tests of Celu: Relay: all passed on 0.16 to 0.18. "
        "Relax: 0 of 1 passed (1 unsupported) on 0.16, 0.17, 0.18 and 0.20.",
        "Recorded tests of Unheard: there are none, so nothing is known.",
        "Recorded tests of Add and Relu: Relay: all passed on 0.16 to 0.18. "
        "Relax: all passed on 0.16, 0.17, 0.18 and 0.20.",
    ]


def test_a_release_that_ran_needs_no_evidence_and_one_that_could_not_gets_it():
    assert "nothing to add" in evidence(["0.27"], ("Relu",))[0]
    assert evidence(["0.27"], ("Relu",), [build("0.9", status="not-run")])[1].endswith("passed on 0.9.")


def test_the_releases_without_a_binary():
    assert sorted(without_a_binary()) == [f"0.{minor}" for minor in range(12, 25)]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("m.onnx --recorded", "m.onnx --recorded=uninstallable"),
        ("--recorded m.onnx", "--recorded=uninstallable m.onnx"),
        ("m.onnx --recorded --time", "m.onnx --recorded=uninstallable --time"),
        ("--recorded 0.19,0.20 m.onnx", "--recorded 0.19,0.20 m.onnx"),
        ("m.onnx --recorded all", "m.onnx --recorded all"),
    ],
)
def test_the_list_after_recorded_may_be_left_out(typed, read):
    assert with_list_of_recorded(typed.split()) == read.split()
