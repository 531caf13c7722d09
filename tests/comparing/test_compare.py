import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made import SEEN, bare, build, case, command, compared, outputs, raised, record, saved
from tvm_matrix.comparing import sides
from tvm_matrix.comparing.changes import CLAIMS, classify
from tvm_matrix.comparing.comparison import compare
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.comparing.sides import sides_of
from tvm_matrix.model import FAILURES, OUTCOMES, Caveat, Expectation, Observation
from tvm_matrix.results.matrix import matrix_of

# Rows are the old outcome, and columns the new, both in the order of OUTCOMES.
TABLE = """
=  R  R  R  R  R  ?  -  ?  ?
F  =  d  d  d  d  c  =  ?  ?
F  W  =  d  W  W  c  =  ?  ?
S  W  d  =  W  W  c  =  ?  ?
F  W  d  d  =  d  c  =  ?  ?
F  W  d  d  W  =  c  =  ?  ?
?  ?  R  R  R  R  =  -  ?  ?
+  +  +  +  +  +  +  =  ?  ?
?  ?  ?  ?  ?  ?  ?  ?  ?  ?
?  ?  ?  ?  ?  ?  ?  ?  ?  ?
"""
KINDS = {
    "=": "same",
    "R": "regression",
    "W": "worse",
    "F": "fixed",
    "S": "supported",
    "d": "different",
    "c": "compiles",
    "-": "removed",
    "+": "added",
    "?": "unmeasured",
}


def kinds(comparison):
    return [change.kind for change in comparison.every_change()]


def test_every_pair_of_outcomes():
    found = [classify(old, new) for old, new in itertools.product(OUTCOMES, repeat=2)]
    assert found == [KINDS[letter] for letter in TABLE.split()]


COLUMNS = st.dictionaries(
    st.tuples(
        st.sampled_from("abc"),
        st.sampled_from(["0.25", "0.26"]),
        st.sampled_from(["relay", "relax"]),
        st.sampled_from(["cpu", "cuda"]),
    ),
    st.sampled_from(OUTCOMES),
)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(COLUMNS)
def test_no_change_against_itself_and_no_regression_without_two_verdicts(cells):
    made = record(cells, [build("0.25", frontends=()), build("0.26", frontends=())])
    assert release_notes(compared(made, "0.26", "0.26")).sections == ()
    comparison = compared(made)
    for change in comparison.of_kind("regression"):
        assert change.old.outcome in ("pass", "compiled")
        assert change.new.outcome in FAILURES
    for change in comparison.of_kind(*CLAIMS):
        assert {"not-run", "broken", "n/a"}.isdisjoint(cell.outcome for cell in change.cells)
    listed = [entry for section in release_notes(comparison).sections for entry in section.groups]
    assert bool(listed) == bool(set(kinds(comparison)) - {"same", "unmeasured"})


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("compiled", raised("ptxas failed", "compile"), "regression"),
        ("compiled", raised("illegal address", "run"), "unmeasured"),
        (raised("illegal address", "run"), "compiled", "unmeasured"),
        ("pass", SEEN["wrong"].model_copy(update={"flaky": True}), "flaky"),
        (SEEN["pass"].model_copy(update={"seconds": {"compile": 90}}), "timeout", "unmeasured"),
        (Observation(ending="absent", detail="This build's numpy has no bfloat16."), "pass", "unmeasured"),
        (raised("Check failed: p != nullptr", type="InternalError"), "error", "message-better"),
        ("error", raised("Check failed: p != nullptr", type="InternalError"), "message-worse"),
    ],
)
def test_what_outcomes_alone_do_not_show(old, new, kind):
    assert kinds(compared(record({"a 0.25": old, "a 0.26": new}))) == [kind]


def test_a_fault_of_a_build_is_neither_a_regression_nor_a_fix():
    fork = build("0.26", kind="third-party", caveats=(Caveat(text="The fork broke Relu."),))
    made = record({"a 0.25": "pass", "a 0.26": "wrong"}, [fork])
    assert kinds(compared(made)) == kinds(compared(made, "0.26", "0.25")) == ["build-fault"]
    assert "0.26 is a third-party build" in release_notes(compared(made)).warnings[0]
    assert release_notes(compared(made)).rates == ()


@pytest.mark.parametrize(("pattern", "kind"), [("LLVM", "build-fault"), (None, "regression")])
def test_a_refusal_that_came_from_a_fault_of_the_build_was_no_pass_to_lose(pattern, kind):
    faulty = build("0.25", caveats=(Caveat(text="Its LLVM is too new.", pattern=pattern),))
    cells = {"a 0.25": raised("LLVM module verification failed"), "a 0.26": "pass"}
    assert kinds(compared(record(cells, [faulty], [case("a", invalid=True)]))) == [kind]


def test_new_changed_and_unrun_cases_are_no_regressions():
    old = record(dict.fromkeys(["edited 0.26", "gone 0.26", "stricter 0.26"], "pass"))
    new = record(
        dict.fromkeys(["edited 0.26", "new 0.26", "stricter 0.26"], "wrong"),
        cases=[case("edited", digest="x")],
    )
    new.expectations["stricter"] = Expectation(outputs=outputs(1), rtol=0)
    comparison = compare(*(sides_of(matrix_of(made))["0.26"] for made in (old, new)))
    assert kinds(comparison) == ["changed-case", "unmeasured", "new-case", "changed-case"]


def test_relay_is_set_against_relax_once_it_is_gone():
    cells = {"a 0.19 relay": "pass", "a 0.19 relax": "error", "a 0.20 relay": "n/a", "a 0.20 relax": "error"}
    made = record(cells, [build("0.19", frontends=("relay", "relax"))])
    comparison = compared(made, "0.19", "0.20")
    assert [(str(change.lane), change.kind) for change in comparison.every_change()] == [
        ("Relax, CPU", "same"),
        ("Relay → Relax, CPU", "regression"),
    ]
    assert release_notes(comparison).removals == ("0.20 has no Relay.",)


def test_runs_of_one_build_on_different_frontends_are_not_crossed():
    both = [build("0.19", frontends=("relay", "relax"))]
    runs = record({"a 0.19 relay": "pass"}, both), record({"a 0.19 relax": "error"}, both)
    assert set(kinds(compare(*(sides_of(matrix_of(run))["0.19"] for run in runs)))) == {"unmeasured"}


def test_the_worst_comes_first_and_one_cause_is_one_group():
    changes = {
        "a": ("pass", "error"),
        "b": ("pass", "error"),
        "c": ("pass", "crash"),
        "d": ("pass", "wrong"),
        "e": ("error", "pass"),
        "f": ("unsupported", "pass"),
        "g": ("pass", "n/a"),
    }
    cells = {
        (name, side): outcome
        for name, pair in changes.items()
        for side, outcome in zip(("0.25", "0.26"), pair, strict=True)
    }
    notes = release_notes(compared(record(cells, cases=[case("f", operators=("Mish",))])))
    assert [section.kind for section in notes.sections] == ["regression", "fixed", "supported", "removed"]
    groups = notes.sections[0].groups
    assert [[entry.change.case.id for entry in group.entries] for group in groups] == [
        ["d"],
        ["c"],
        ["a", "b"],
    ]
    assert notes.new_operators == ("Mish",)


def test_the_command_leaves_the_matrix_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    link = "https://github.com/apache/tvm/issues/1"
    latest = saved(
        tmp_path / "reports/latest", {"a 0.25": "pass", "a 0.26": "wrong"}, cases=[case("a", report=link)]
    )
    assert "1 case regressed" in command("compare", "v0.25", "0.26.0")
    for name in ("index.html", "notes.md"):
        assert link in (tmp_path / "reports/compare/0.25-to-0.26" / name).read_text()
    assert "| Relax, CPU | 1 | 1 | 0 |" in (tmp_path / "reports/compare/0.25-to-0.26/notes.md").read_text()
    assert "holds a matrix" in command("compare", "0.25", "0.26", "--out", latest, status=2)
    assert "Did you mean '0.26'" in command("compare", "0.25", "0.62", "--results", latest, status=2)


def test_a_build_that_was_not_run_comes_from_the_published_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = build("0.8", measured="2026-01-01", frontends=("relay",), recorded=True)
    monkeypatch.setattr(sides, "published", lambda: matrix_of(record({"a 0.8 relay": "pass"}, [old])))
    saved(tmp_path / "reports/latest", {"a 0.26 relay": "n/a", "a 0.26": "error"})
    text = command("compare", "0.8", "0.26")
    assert "0.8 was not run here: its results were recorded on 2026-01-01" in text
    assert "1 case regressed" in text


def test_bare_results_across_the_change_of_ir(tmp_path):
    folder = bare(tmp_path / "bare", {"a 0.9-hhb relay": "pass", "a 0.26": "crash"})
    text = command("compare", "0.9-hhb", "0.26", "--results", folder, "--out", tmp_path / "out")
    assert "Relay → Relax" in text
    assert "0.9-hhb is a third-party build" in text
