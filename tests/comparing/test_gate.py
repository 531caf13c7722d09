"""The gate's decisions, on installs that have never run on this machine."""

import pytest
from junitparser import JUnitXml

from tests.made import bare, build, case, command, saved
from tests.support import read_cells
from tvm_matrix.model import BuildInfo, CellKey, Observation

OLD_ONNX = Observation(ending="absent", detail="This build's onnx stops at opset 17.")
WAIVER = """
[[waiver]]
case = "a*"
versions = {versions}
reason = "Fixed in the next release."
link = "https://github.com/apache/tvm/issues/1"
"""


@pytest.fixture
def baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return saved(tmp_path / "baseline", {"a 0.26": "pass", "known 0.26": "error"})


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ({"a 0.26": "pass", "known 0.26": "error"}, 0),
        ({"a 0.26": "pass", "known 0.26": "timeout", "new 0.26": "wrong", "a 0.25": "wrong"}, 0),
        ({"a 0.26": "pass", "known 0.26": "crash"}, 1),
        ({"a 0.26": "pass", "known 0.26": "wrong"}, 1),
        ({"known 0.26": "error"}, 0),
        ({"a 0.26": "pass", "a 0.27": "wrong"}, 1),
        ({"a 0.26": "n/a"}, 1),
        ({"a 0.27": "n/a"}, 1),
        ({"a 0.26": OLD_ONNX, "known 0.26": "error"}, 3),
        ({"a 0.26": OLD_ONNX, "known 0.26": OLD_ONNX}, 3),
        ({"a 0.26": "not-run", "known 0.26": "not-run"}, 3),
        ({"new 0.26": "pass"}, 3),
        ({"a 0.25": "pass"}, 3),
        ({"a 0.26": "not-run", "known 0.26": "pass"}, 3),
        ({"a 0.26": "wrong"}, 1),
        ({"a 0.26": "unsupported", "known 0.26": "broken"}, 1),
        ({"a 0.26": "broken"}, 3),
        ({"a 0.27": "pass"}, 0),
    ],
)
def test_exit_status(tmp_path, baseline, cells, status):
    text = command("check", saved(tmp_path / "run", cells), "--baseline", baseline, status=status)
    assert ("Regressions (1)" in text) == (status == 1)
    assert "of the baseline's 1 pass" in text.splitlines()[-1]


def test_a_lost_shard_fails_the_gate_and_cannot_be_accepted(tmp_path, baseline):
    run = saved(tmp_path / "run", {"a 0.26": "pass"}, pending={CellKey("known", "0.26", "relax", "cpu")})
    assert "Lost: 1 cell" in command("check", run, "--baseline", baseline, status=3)
    assert "cannot be a baseline" in command("accept", run, "--baseline", baseline, status=3)


def test_the_report_fails_only_the_regression(tmp_path, baseline):
    run = saved(tmp_path / "run", {"a 0.26": "wrong", "known 0.26": "error"})
    command("check", run, "--baseline", baseline, "--out", tmp_path / "gate", status=1)
    (suite,) = JUnitXml.fromfile(str(tmp_path / "gate/junit.xml"))
    assert [(test.name, test.is_failure) for test in suite] == [("a", True), ("known", False)]
    assert "Unconfirmed" in (tmp_path / "gate/notes.md").read_text()
    assert "regression" in (tmp_path / "gate/badge.svg").read_text()


@pytest.mark.parametrize(
    ("versions", "status"),
    [
        ("0.26", 0),
        ("v0.26.0", 0),
        ("0.9..0.27", 0),
        ("0.25..", 0),
        ("0.7, 0.26", 0),
        ("0.3..0.25", 1),
        ("0.2", 1),
    ],
)
def test_a_waiver_holds_for_its_versions_only(tmp_path, baseline, versions, status):
    (tmp_path / "waivers.toml").write_text(WAIVER.format(versions=f'"{versions}"'), encoding="utf-8-sig")
    text = command(
        "check", saved(tmp_path / "run", {"a 0.26": "wrong"}), "--baseline", baseline, status=status
    )
    assert ("matched nothing" if status else "Fixed in the next release.") in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WAIVER.format(versions="0.20"), "put it in quotes"),
        (WAIVER.format(versions='"0.27..0.25"'), "older release comes first"),
        (WAIVER.format(versions='"..0.25"'), "is not a release"),
        (WAIVER.format(versions='"0.26"').replace("reason", "reasn"), "Did you mean 'reason'"),
        (WAIVER.format(versions='"0.26"').partition("link")[0], "link' is required"),
        (WAIVER.format(versions='"0.26"').replace("https", "javascript"), "starts with https"),
    ],
)
def test_a_bad_waiver_is_bad_input(tmp_path, baseline, text, message):
    (tmp_path / "mine.toml").write_text(text)
    assert message in command("check", baseline, "--baseline", baseline, "--waivers", "mine.toml", status=2)


def test_accepting_makes_a_regression_known_and_keeps_what_the_run_left_out(tmp_path, baseline):
    command("accept", saved(tmp_path / "other", {"a 0.25": "pass"}), "--baseline", baseline)
    absent = BuildInfo(id="0.25", status="not-run")
    run = saved(tmp_path / "run", {"a 0.26": "wrong", "a 0.25": "not-run"}, [absent])
    command("accept", run, "--baseline", baseline)
    assert {key[:2]: cell["outcome"] for key, cell in read_cells(baseline).items()} == {
        ("a", "0.25"): "pass",
        ("a", "0.26"): "wrong",
        ("known", "0.26"): "error",
    }
    assert "No change" in command("check", run, "--baseline", baseline, status=3)


def test_accepting_keeps_no_cell_of_a_changed_case(tmp_path, baseline):
    command(
        "accept",
        saved(tmp_path / "1", {"a 0.25": "pass"}, cases=[case("a", digest="x")]),
        "--baseline",
        baseline,
    )
    assert [key[:2] for key in read_cells(baseline)] == [("a", "0.25"), ("known", "0.26")]


@pytest.mark.parametrize("name", ["0.26", "0.27"])
@pytest.mark.parametrize(
    "between", [{}, {"a cuda": "compiled"}, {"a cuda": "not-run"}, {"a cuda": OLD_ONNX}], ids=str
)
def test_a_narrow_run_on_another_install_disarms_nothing(tmp_path, name, between):
    def run(folder, cells):
        keyed = {(key.split()[0], name, "relax", key.split()[1]): seen for key, seen in cells.items()}
        return saved(tmp_path / folder, keyed, [build(name, install="newer")])

    baseline = saved(tmp_path / "baseline", {"a 0.26 relax cuda": "pass", "b 0.26": "pass"})
    narrow = run("narrow", {"b cpu": "pass", **between})
    text = command("check", narrow, "--baseline", baseline)
    assert "Not checked: 1 of the baseline's 2 passes (1 on 0.26)." in text
    command("accept", narrow, "--baseline", baseline)
    text = command(
        "check", run("whole", {"a cuda": "wrong", "b cpu": "pass"}), "--baseline", baseline, status=1
    )
    assert "in 2 cells compared" in text
    assert "Not compared" not in text


@pytest.mark.parametrize(
    ("new", "reference"),
    [("0.26", "0.25"), ("0.22", "0.21"), ("0.28", "0.28.0rc10"), ("0.27.0rc1", "0.25"), ("mine", "0.27")],
)
def test_a_new_build_is_gated_against_the_newest_earlier_one(tmp_path, new, reference):
    names = ["0.9", "0.21", "0.21-xtc", "0.25", "0.27", "0.28.0rc2", "0.28.0rc10"]
    baseline = saved(tmp_path / "baseline", {f"a {name}": "pass" for name in names})
    run = saved(tmp_path / "run", {f"a {new}": "error"}, [build(new, release="0.27")] * (new == "mine"))
    text = command("check", run, "--baseline", baseline, status=1)
    assert f"The baseline lacks {new}, so it was checked against {reference}, in 1 cell." in text
    assert "Not checked: 6 of the baseline's 7 passes" in text


@pytest.mark.parametrize("name", ["mine", "0.20"])
def test_a_case_whose_only_frontend_is_gone_is_a_regression_that_can_be_waived(tmp_path, name):
    old = build("mine", version="0.19.0", frontends=("relay", "relax"))
    baseline = saved(tmp_path / "baseline", {"a mine relay": "pass", "onnx mine relay": "pass"}, [old])
    cells = {f"a {name} relay": "n/a", f"onnx {name} relay": "n/a", f"onnx {name} relax": "pass"}
    arguments = (
        "check",
        saved(tmp_path / "run", cells, [build(name, version="0.20.0")]),
        "--baseline",
        baseline,
    )
    text = command(*arguments, status=1)
    assert "Regressions (1)\n  Pass → no longer runs" in text
    assert "Not checked: 0 of the baseline's 2 passes." in text
    (baseline / "waivers.toml").write_text(WAIVER.format(versions='"0.20.."') + 'outcome = "n/a"')
    assert "1 waived" in command(*arguments)


def test_a_run_in_which_nothing_ran_is_no_baseline(tmp_path):
    run = saved(tmp_path / "run", {"a 0.26": "not-run", "a 0.26 relay": "n/a"})
    assert "None of its cells ran" in command("accept", run, "--baseline", tmp_path / "baseline", status=3)


def test_bare_results(tmp_path):
    old, new = bare(tmp_path / "old", {"a 0.26": "pass"}), bare(tmp_path / "new", {"a 0.26": "error"})
    assert "[unconfirmed]" in command("check", new, "--baseline", old, status=1)
    command("accept", new, "--baseline", old)
    command("check", new, "--baseline", old)


def test_an_edited_case_excuses_no_regression_and_claims_no_fix(tmp_path, baseline):
    edited = [case("a", digest="x"), case("known", digest="y")]
    run = saved(tmp_path / "run", {"a 0.26": "wrong", "known 0.26": "pass"}, cases=edited)
    text = command("check", run, "--baseline", baseline, status=1)
    assert "The case has changed since the baseline." in text
    assert "Fixes" not in text


def test_a_failure_that_became_a_crash_can_be_waived(tmp_path):
    baseline = saved(tmp_path / "baseline", {"a 0.26": "error"})
    (baseline / "waivers.toml").write_text(WAIVER.format(versions='"0.26"') * 2 + 'outcome = "crash"')
    text = command("check", saved(tmp_path / "run", {"a 0.26": "crash"}), "--baseline", baseline)
    assert "1 waived" in text
    assert "matched nothing" not in text


def test_one_build_that_checks_none_of_its_passes_leaves_the_gate_incomplete(tmp_path):
    cells = {"a 0.25": "pass", "known 0.25": "error", "a 0.26": "pass"}
    baseline, run = bare(tmp_path / "baseline", cells), bare(tmp_path / "run", cells | {"a 0.25": "not-run"})
    text = command("check", run, "--baseline", baseline, status=3)
    assert "No pass of the baseline could be checked on 0.25." in text
    assert "Passed before, and not run now: a (0.25: Relax on CPU)." in text


def test_accept_says_what_it_drops(tmp_path, baseline):
    run = saved(tmp_path / "run", {"a 0.25": "pass"}, cases=[case("a", digest="x")])
    assert "Dropped 1 of its cells" in command("accept", run, "--baseline", baseline)
