"""`hunt` makes valid graphs from a seed, and reports each cause once, in a form that `try` reproduces."""

import json
import subprocess

import onnx
import pytest

import tvm_matrix
from tests.made import case, command, record, saved
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.model import ColumnKey, Observation, Raised, Search
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.triage.hunting import hunter
from tvm_matrix.triage.hunting.known_causes import shown_by
from tvm_matrix.triage.hunting.leaning import weights_of, with_case

DRAW = "tvm_matrix.programs.onnx.hunted:draw"
WHERE = {"tvm": "0.26,0.27", "target": "cpu", "backend": "local", "jobs": 1, "seed": 0}


def drawn(seed, count, weights=None):
    with Isolated(quiet=True) as helper:
        draws = (helper.attempt(DRAW, seed, number, weights or {}) for number in range(count))
        return list(filter(None, draws))


def test_a_seed_gives_the_same_valid_cases_and_another_seed_others():
    subjects = [subject for subject, _ in drawn(1, 150)]
    digests = [subject.case.info.digest for subject in subjects]
    again, other = ([subject.case.info.digest for subject, _ in drawn(seed, 30)] for seed in (1, 2))
    assert again == digests[: len(again)] and len(set(digests)) > 140 and set(digests).isdisjoint(other)
    for subject in subjects:
        onnx.checker.check_model(subject.specimen.model, full_check=True)
        assert subject.case.expectation.outputs and not subject.case.expectation.unspecified
    assert max(subject.specimen.size for subject in subjects) >= 8


def test_the_hunt_leans_toward_what_has_been_yielding():
    search = Search()
    for _ in range(5):
        for name, result in (("Erf", "new"), ("Abs", "known"), ("Neg", "nothing")):
            search = with_case(search, [name], result)
    weights = weights_of(search)
    assert weights["Erf"] > weights["Neg"] == 1 > weights["Abs"] > 0

    def uses(leaning):
        return sum("Erf" in ingredients for _, ingredients in drawn(0, 50, leaning))

    assert uses({"Erf": 30}) > 2 * uses({}) + 3


def test_results_speak_for_their_own_build_or_else_by_their_newest():
    cases = [case("s/a", operators=("Abs",)), case("s/b", operators=("Neg",))]
    matrix = matrix_of(record({"s/a 0.26": "wrong", "s/b 0.26": "pass", "s/b 0.27": "crash"}, cases=cases))
    assert shown_by([matrix], [ColumnKey("0.26", "relax", "cpu")]) == {"relax CPU Abs values"}
    assert shown_by([matrix], [ColumnKey("nightly", "relax", "cpu")]) == {"relax CPU Neg crash"}
    assert shown_by([matrix], [ColumnKey("0.19", "relay", "cpu")]) == set()


@pytest.mark.parametrize(
    ("statement", "is_shared"),
    [("raise ValueError(", True), ("assert a == b", True), ("raise py_err", False)],
)
def test_messages_from_one_check_have_one_cause_whatever_they_quote(statement, is_shared):
    def keys(text):
        traceback = f'  File "site-packages/tvm/onnx.py", line 7, in broadcast\n    {statement}\n'
        seen = Observation(
            ending="raised", stage="import", raised=Raised(type="ValueError", text=text, traceback=traceback)
        )
        return shown_by([matrix_of(record({"s/a 0.27": seen}))], [ColumnKey("0.27", "relax", "cpu")])

    assert bool(keys("Cannot broadcast num_nonzero") & keys("Cannot broadcast batch")) == is_shared


def test_bad_input_is_refused_before_any_work(tmp_path, own_folder):
    run = saved(tmp_path / "run", {"s/a 0.27": "pass"})
    (tmp_path / "spoilt").mkdir()
    (tmp_path / "spoilt" / "findings.json").write_text('[{"model": 3}]')
    for arguments, cause in (
        (["--budget", "0"], "--budget: 0 is not a positive"),
        (["--budget", "nan"], "--budget: nan is not a positive"),
        (["--target", "tpu"], "unknown value 'tpu'"),
        (["--known", "nowhere"], "nowhere does not exist"),
        (["--out", run], "holds results"),
        (["--out", "spoilt"], "findings.json is not as a hunt writes it: 0 model"),
    ):
        assert cause in command("hunt", "--tvm", "0.27", *arguments, status=2)
    assert not (tmp_path / "reports").exists()


def hunt_until(case_number, out, **options):
    """Stops at a case rather than at a time, so that a test does the same on any machine."""
    real = hunter.Hunter._follow

    def follow(self, number, *rest):
        if number >= case_number:
            raise OutOfTime
        return real(self, number, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hunter.Hunter, "_follow", follow)
        patch.setattr(hunter, "CASES_IN_A_ROUND", 8)
        return tvm_matrix.hunt(out, budget=900, **WHERE | options)


@pytest.fixture(scope="module")
def hunted(tmp_path_factory):
    out = tmp_path_factory.mktemp("hunt")
    assert hunt_until(24, out).new
    return out


@pytest.mark.tvm
def test_each_finding_is_reproduced_by_try_and_by_its_script(hunted):
    findings = json.loads((hunted / "findings.json").read_text())
    for finding in findings:
        inputs = finding["inputs"] and hunted / finding["inputs"]
        tried = tvm_matrix.try_model(
            hunted / finding["model"],
            inputs=inputs,
            tvm="0.26,0.27",
            frontend="relax",
            backend="local",
            budget=0,
        )
        assert {cell.build: cell.outcome for cell in tried.cells} == finding["outcomes"]
        assert finding["title"] in (hunted / finding["report"]).read_text()
        assert finding["report"] in (hunted / "index.html").read_text()
    python = LocalBackend().provision(select_builds(["0.27"])[0], None, print).python
    assert subprocess.run([python, hunted / findings[0]["reproducer"]], capture_output=True).returncode
    assert "holds a hunt" in command("run", "--tvm", "0.27", "-k", "control-add", "--out", hunted, status=2)


@pytest.mark.tvm
def test_a_hunt_that_is_cut_off_goes_on_to_the_same_end(hunted, tmp_path):
    for last in (13, 24):
        hunt_until(last, tmp_path)
    for name in ("findings.json", "hunt.json"):
        assert (tmp_path / name).read_text() == (hunted / name).read_text()


@pytest.mark.tvm
def test_what_an_earlier_hunt_shows_is_dropped(hunted, tmp_path):
    earlier = {
        key for finding in json.loads((hunted / "findings.json").read_text()) for key in finding["causes"]
    }
    later = hunt_until(16, tmp_path, known=hunted)
    assert earlier.isdisjoint(key for finding in later.findings for key in finding.causes)
    assert json.loads((tmp_path / "hunt.json").read_text())["searches"].popitem()[1]["total"]["known"]


@pytest.mark.tvm
def test_a_fault_that_needs_no_operator_is_blamed_on_none(tmp_path, monkeypatch):
    # 0.27 takes all unnamed dimensions for one size, whatever the model computes.
    real = Isolated.call
    leaning = {"dims=unnamed": 1e6}

    def call(self, function, *given, **options):
        return real(self, function, *((*given[:2], leaning) if function == DRAW else given), **options)

    monkeypatch.setattr(Isolated, "call", call)
    (finding,) = (one for one in hunt_until(8, tmp_path).findings if "previous populated" in one.message)
    assert finding.title.startswith("Identity with") and "unnamed dimensions" in finding.title
    assert "the traceback ends" in (tmp_path / finding.report).read_text()


@pytest.mark.tvm
def test_a_crash_of_the_oracle_costs_one_case(tmp_path, monkeypatch):
    real = Isolated.call

    def call(self, function, *given, **options):
        dies = function == DRAW and given[1] == 2
        return real(self, "os:abort") if dies else real(self, function, *given, **options)

    monkeypatch.setattr(Isolated, "call", call)
    hunt_until(8, tmp_path)
    (search,) = json.loads((tmp_path / "hunt.json").read_text())["searches"].values()
    assert (search["lost"], search["total"]["tried"]) == (1, 7)
