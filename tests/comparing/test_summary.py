"""summary.md, as a release manager reads it."""

import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made import build, case, command, compared, raised, record, saved
from tvm_matrix.comparing.findings import findings_of
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.model import OUTCOMES, Symptom
from tvm_matrix.render.notes.markdown import notes_markdown
from tvm_matrix.render.notes.pages import notes_page
from tvm_matrix.render.notes.summary import MAX_LINES, summarise
from tvm_matrix.render.notes.summary_markdown import summary_markdown
from tvm_matrix.results.matrix import matrix_of

REPORT = "https://github.com/apache/tvm/issues/1"


def markdown(made, old="0.25", new="0.26"):
    return summary_markdown(summarise(findings_of(compared(made, old, new))))


def as_read(text):
    """The lines under each heading, without their markup."""
    text = re.sub(r"\]\([^)]*\)|[\[`\\\u2060]|\*\*", "", text)
    return {title: lines for title, *lines in (part.strip().splitlines() for part in text.split("###"))}


def changed(changes, cases=(), sides=("0.25", "0.26"), builds=()):
    cells = {
        (name, side): seen for name, pair in changes.items() for side, seen in zip(sides, pair, strict=True)
    }
    return record(cells, builds, cases)


@pytest.mark.parametrize(
    ("target", "now", "said"),
    [
        ("cpu", "error", "numpy (1.26.4 → 2.4.6),"),
        ("cuda-sim", "error", "numpy (1.26.4 → 2.4.6) and the CUDA compiler (nvcc 12.4 → NVRTC 13.0),"),
        ("cpu", "pass", None),
    ],
)
def test_a_change_comes_with_what_else_differs_between_the_builds(target, now, said):
    builds = [
        build("0.25", llvm="22.1.8", numpy="1.26.4", torch="2.9", cuda_compiler="nvcc 12.4"),
        build("0.26", llvm="22", numpy="2.4.6", cuda_compiler="NVRTC 13.0"),
    ]
    made = record({("a", "0.25", "relax", target): "pass", ("a", "0.26", "relax", target): now}, builds)
    for text in (markdown(made), " ".join(release_notes(compared(made)).warnings)):
        found = re.search("also differ in (.*) so a change", re.sub(r"[\\\u2060]", "", text))
        assert (found and found[1]) == said


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("0.26", "0.27", ["tvm.arith"]),
        ("0.19", "0.20", ["tvm.relay", "tvm.autotvm", "tvm.driver.tvmc", "tvm.te.create_schedule"]),
        ("0.21-xtc", "0.22", ["tvm.nd"]),
        ("0.23", "0.24", ["tvm.tir"]),
    ],
)
def test_the_most_used_names_that_are_gone_lead(old, new, names):
    made = changed({"a": ("pass", "pass")}, sides=(old, new))
    text = markdown(made, old, new)
    assert re.search(rf"\*\*{new} removes or moves \d+ Python names\.\*\*\n\n### Removed or moved", text)
    assert all(f"[`{name}`]" in text for name in names)
    assert (
        f"`{names[0]}`" in notes_markdown(release_notes(compared(made, old, new))).split("Python names\n")[1]
    )


def test_requirements_and_a_release_that_broke_nothing():
    text = markdown(changed({"a": ("pass", "pass")}, sides=("0.20", "0.21")), "0.20", "0.21")
    assert as_read(text)["Requirements"] == ["- Needs python>=3.9 (was >=3.8)"]
    text = markdown(changed({"a": ("pass", "pass")}, sides=("one", "two")), "one", "two")
    assert "Nothing that was compared broke in two." in text
    assert "Not compared: speed; Python names." in text
    text = markdown(changed({"a": ("pass", "not-run")}, sides=("one", "two")), "one", "two")
    assert "**No test could be compared" in text


def test_twins_count_once_and_a_larger_model_joins_its_operator():
    twins = [f"conformance/{one}/test_elu{end}" for one in ("1.12", "1.24") for end in ("", "+const")]
    cases = [
        case(name, operators=("Elu",), suite="conformance", edition="1.24")
        for name in [*twins, "conformance/1.24/test_elu_2"]
    ]
    cases += [
        case(
            "conformance/1.24/test_elu_expanded_ver18",
            operators=("Exp", "Where"),
            suite="conformance",
            edition="1.24",
        ),
        case("models/net", operators=("Conv", "Elu")),
    ]
    text = markdown(changed({one.id: ("unsupported", "wrong") for one in cases}, cases))
    assert "has 1 new silent wrong result." in text
    assert as_read(text)["New silent wrong results"] == [
        "- Elu: wrong values, where 0.25 refused it, in 2 tests and 1 larger model"
    ]


def test_a_frontends_own_regressions_stand_apart_from_the_move():
    cells = {"own 0.19 relax": "pass", "own 0.20 relax": "crash"}
    for name in ("a", "b"):
        cells |= {f"{name} 0.19 relay": "pass", f"{name} 0.19 relax": "wrong", f"{name} 0.20 relax": "wrong"}
    cases = [case("own", operators=("Sign",)), case("b", operators=("Round",))]
    made = record(cells, [build("0.19", frontends=("relay", "relax"))], cases)
    text = markdown(made, "0.19", "0.20")
    assert "and has 1 regression. The move from Relay to Relax breaks 2 tests." in text
    chapters = as_read(text)
    assert chapters["Removed or moved"][0] == "- Relay is gone."
    assert chapters["Regressions"] == ["- Sign: crash at run, in 1 test"]
    assert chapters["From Relay to Relax: 2 tests that Relay passed"] == [
        "- Silently wrong in Relax: Relu and Round"
    ]
    sections = release_notes(compared(made, "0.19", "0.20")).sections
    assert [(one.anchor, one.cases) for one in sections if one.groups] == [
        ("regression", 1),
        ("move-regression", 2),
    ]


def test_only_the_reported_symptom_names_its_report():
    cases = [
        case("bug", report=REPORT, symptom=Symptom(outcome="wrong")),
        case("control", report=REPORT + "2", operators=("Mish",)),
        *(case(name, report=REPORT + "3", symptom=Symptom(outcome="wrong")) for name in ("half", "rest")),
    ]
    partly = {"half": ("wrong", "pass"), "rest": ("wrong", "wrong")}
    text = markdown(changed({"bug": ("wrong", "pass"), "control": ("unsupported", "pass"), **partly}, cases))
    assert as_read(text)["Fixed and new"][:3] == [
        "- Wrong results fixed in Relu",
        "- New operators: Mish",
        "- Reported failures that no longer reproduce: apache/tvm#1",
    ]


@pytest.mark.parametrize(
    ("old", "stage", "kind"),
    [
        ("unsupported", "import", "different"),
        ("error", "run", "different"),
        ("error", "import", "message-worse"),
    ],
)
def test_a_message_that_an_earlier_failure_hid_has_not_got_worse(old, stage, kind):
    internal = raised("Check failed: p != nullptr", stage, "InternalError")
    assert [change.kind for change in compared(changed({"a": (old, internal)})).every_change()] == [kind]


@pytest.mark.parametrize(("valid", "places"), [("compiled", []), ("not-run", []), ("pass", ["Relax, CUDA"])])
def test_no_pass_rate_for_kernels_that_did_not_run(valid, places):
    seen = {"refused": "error", "failing": "error", "valid": valid}
    cells = {f"{name} {side} relax cuda": one for name, one in seen.items() for side in ("0.25", "0.26")}
    notes = release_notes(compared(record(cells, cases=[case("refused", invalid=True)])))
    assert [rate.place for rate in notes.rates] == places


TITLES = st.sampled_from(["", "plain", "[a](http://b) <i> @c #1 `d`\n- e", "x" * 3000])
PAIRS = st.tuples(st.sampled_from(OUTCOMES), st.sampled_from(OUTCOMES), st.sampled_from(OUTCOMES))


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(PAIRS, TITLES, st.integers(0, 2)), min_size=40, max_size=120))
def test_it_fits_and_every_link_lands(rows):
    cells, cases = {}, []
    for number, (outcomes, title, operators) in enumerate(rows):
        name = f"s/case ({number})"
        columns = ("0.19", "relay"), ("0.19", "relax"), ("0.20", "relax")
        cells |= {(name, *column): outcome for column, outcome in zip(columns, outcomes, strict=True)}
        cases.append(case(name, title=title, operators=(f"Op{number}", "Add")[:operators]))
    made = record(cells, [build("0.19", frontends=("relay", "relax"))], cases)
    text, page = markdown(made, "0.19", "0.20"), notes_page(release_notes(compared(made, "0.19", "0.20")))
    assert len(text.splitlines()) <= MAX_LINES
    assert "tvm.driver.tvmc" in text
    links = re.findall(r"(?<!\\)\]\(([^)]*)\)", text)
    assert {unquote(link.removeprefix("index.html#")) for link in links} <= set(
        re.findall('id="(.*?)"', page)
    )
    assert "<i>" not in text + page


def test_the_command_writes_it_with_links_to_where_the_page_will_be(tmp_path):
    folder = saved(tmp_path / "run", {"a 0.25": "pass", "a 0.26": "wrong"})
    arguments = "compare", "0.25", "0.26", "--results", folder, "--out", tmp_path / "out", "--link"
    assert "and has 1 regression." in command(*arguments, "https://example.org/notes/")
    assert "[`Relu`](https://example.org/notes/#regression-" in (tmp_path / "out/summary.md").read_text()
    assert "--link: 'notes' is not an address" in command(*arguments, "notes", status=2)


@pytest.mark.parametrize(("kind", "cells"), [("official", 3), ("user", 2)])
def test_a_fresh_run_adds_to_the_published_cells(tmp_path, monkeypatch, kind, cells):
    monkeypatch.chdir(tmp_path)
    pinned = [case(name, edition="1.24") for name in "ab"]
    old = changed({"a": ("pass", "crash"), "b": ("pass", "crash")}, pinned)
    monkeypatch.setattr("tvm_matrix.comparing.sides.published", lambda: matrix_of(old))
    here = [build(name, kind=kind, install="here") for name in ("0.25", "0.26")]
    fresh = changed({"a": ("pass", "pass"), "new": ("error", "pass")})
    saved(tmp_path / "reports/latest", fresh.observations, here, pinned[:1])
    text = command("compare", "0.25", "0.26")
    assert f"1 fixed, in {cells} cells compared" in text
    assert (
        ("1 case regressed" in text) == ("For 0.26, 1 cell came from earlier runs." in text) == (cells == 3)
    )


def lacks(operators):
    return raised(f"The following operators are not supported for frontend ONNX: {operators}")


A_FORM = raised("Only constant axes are supported.")


def test_not_implemented_is_said_only_of_an_operator_that_the_importer_lacks():
    now = {"Loop": lacks("Loop"), "Resize": A_FORM, "OneHot": A_FORM}
    cells = {f"{name} 0.19 relay": "pass" for name in now} | {f"{name} 0.20": now[name] for name in now}
    # A program in Relax itself says nothing of the importer.
    cells |= {"by-hand 0.20": "pass", "other-form 0.20": "pass"}
    cases = [case(name, operators=(name,)) for name in now]
    cases += [case("by-hand", operators=("Loop",), kind="python"), case("other-form", operators=("Resize",))]
    made = record(cells, [build("0.19", frontends=("relay",))], cases)
    assert as_read(markdown(made, "0.19", "0.20"))["From Relay to Relax: 3 tests that Relay passed"] == [
        "- Not implemented in Relax: Loop",
        "- Refused by Relax in some forms: OneHot and Resize",
    ]


def test_a_new_operator_is_one_that_the_onnx_importer_lacked():
    before = {"Loop": lacks("Loop"), "OneHot": A_FORM, "torch": lacks("LSTM"), "by-hand": "pass"}
    cases = [case(name, operators=(name,)) for name in ("Loop", "OneHot")]
    cases += [case("torch", operators=("LSTM",), kind="torch", title="An LSTM in PyTorch")]
    cases += [case("by-hand", operators=("Loop",), kind="python")]
    made = changed({name: (seen, "pass") for name, seen in before.items()}, cases)
    assert release_notes(compared(made)).new_operators == ("Loop",)
    assert as_read(markdown(made))["Fixed and new"][:2] == [
        "- New operators: Loop",
        "- Wider support for OneHot and “An LSTM in PyTorch”",
    ]


@pytest.mark.parametrize("kind", ["python", "torch", "script"])
def test_a_regression_outside_the_onnx_importer_is_not_laid_on_its_operator(kind):
    cases = [case("a", operators=("Conv",), kind=kind, title="A convolution")]
    (line,) = as_read(markdown(changed({"a": ("pass", "crash")}, cases)))["Regressions"]
    assert line == "- “A convolution”: crash at run"
