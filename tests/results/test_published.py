import random

import pytest

from tests.support import ROOT
from tvm_matrix.judge.speed import against_onnxruntime
from tvm_matrix.model import VERDICTS, Entry
from tvm_matrix.output.published import shown_of
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.results.published import PUBLISHED
from tvm_matrix.results.published import published as shipped
from tvm_matrix.store.archive_files import read_index

# They read what real builds did, and the first judges all of it.
pytestmark = pytest.mark.tvm
CASE = "bugs/min-two-constants"
COLUMNS = [(f"0.{minor}", "relay") for minor in range(7, 20)]
COLUMNS += [(f"0.{minor}", "relax") for minor in range(16, 28)]


@pytest.fixture(scope="module")
def published():
    return {tuple(cell.key): vars(cell) for cell in shipped().verdicts.cells()}


def test_the_package_carries_the_archives_verdicts_and_logs():
    archive, stale = open_matrix(PUBLISHED), "Run `python -m tvm_matrix.output.published`."
    assert (shipped().builds, shipped().verdicts.cases) == (archive.builds, archive.verdicts.cases), stale
    for ours, theirs in zip(shipped().verdicts.cells(), archive.verdicts.cells(), strict=True):
        assert ours == theirs, stale
    for case in random.Random(26).sample(list(archive.verdicts.cases), 100):
        shown = {key: Entry(one.cell, shown_of(one), True) for key, one in archive.row(case).entries.items()}
        assert shipped().row(case).entries == shown, stale


def test_the_published_results_are_small_and_have_nothing_broken(published):
    sizes = [(PUBLISHED / file).stat().st_size for file in read_index(PUBLISHED).files]
    assert max(sizes) < 1e6
    assert sum(sizes) < 25e6
    assert not [key for key, cell in published.items() if cell["outcome"] == "broken"]


def test_every_upstream_release_is_published(published):
    measured = {key[1] for key, cell in published.items() if cell["outcome"] == "pass"}
    assert measured >= {f"0.{minor}" for minor in range(7, 28)}


def test_every_upstream_release_has_the_whole_yardstick_edition(published):
    yardstick = {key[0] for key in published if key[0].startswith("conformance/1.12/") and key[1] == "0.7"}
    assert len(yardstick) == 922 + 110
    for build, frontend in COLUMNS:
        outcomes = {published[case, build, frontend, "cpu"]["outcome"] for case in yardstick}
        assert "pass" in outcomes and "not-run" not in outcomes


def test_the_wheels_have_a_simulated_verdict_for_all_of_conformance(published):
    tests = {key[0] for key in published if key[0].startswith("conformance/")}
    outcomes = {
        published[case, build, "relax", "cuda-sim"]["outcome"]
        for case in tests
        for build in ("0.25", "0.26", "0.27")
    }
    assert "pass" in outcomes and outcomes <= VERDICTS


@pytest.mark.parametrize("build", ["0.8", "0.19", "0.20", "0.24"])
def test_four_older_releases_have_a_simulated_verdict_for_the_yardstick_edition(published, build):
    cells = [
        cell
        for (case, *column), cell in published.items()
        if case.startswith("conformance/1.12/") and column[::2] == [build, "cuda-sim"]
    ]
    assert len(cells) == 2 * (922 + 110)
    assert {cell["outcome"] for cell in cells} <= {*VERDICTS, "n/a"}


@pytest.mark.parametrize(("build", "frontend"), COLUMNS)
def test_every_column_has_simulated_verdicts(published, build, frontend):
    cells = [cell for key, cell in published.items() if key[1:] == (build, frontend, "cuda-sim")]
    assert {cell["outcome"] for cell in cells} <= {*VERDICTS, "n/a"}
    assert published["ops/softmax", build, frontend, "cuda-sim"]["outcome"] == "pass"


@pytest.mark.parametrize(("build", "frontend"), COLUMNS)
def test_every_column_has_a_network_timed_beside_onnxruntime(published, build, frontend):
    assert against_onnxruntime(published["networks/resnet-18", build, frontend, "cpu"]["timing"])


@pytest.mark.parametrize("build", ["0.19", "0.20", "0.27"])
@pytest.mark.parametrize("case", ["diagnostics/function-name", "diagnostics/input-count"])
def test_a_case_that_builds_by_itself_meets_its_own_mistake_on_cuda(published, case, build):
    host, simulated = (published[case, build, "relax", target] for target in ("cpu", "cuda-sim"))
    assert (simulated["outcome"], simulated["signature"]) == ("pass", host["signature"])


def test_the_oldest_release_reads_its_own_json_with_the_weights(published):
    assert published["saved/json/from-0.7-relay", "0.7", "relay", "cpu"]["outcome"] == "pass"


def test_no_release_has_lost_its_default_suites(published):
    assert {key[1] for key in published if key[0] == CASE} == {key[1] for key in published}


def test_the_guide_to_leaving_relay_counts_the_published_results(published):
    def passes(build, frontend):
        return {
            case
            for (case, *lane), cell in published.items()
            if lane == [build, frontend, "cpu"] and cell["outcome"] == "pass"
            if case.startswith("conformance/1.12/") and not case.endswith("+const")
        }

    relay, relax = passes("0.19", "relay"), passes("0.27", "relax")
    said = f"{len(relay - relax)} pass on Relay 0.19 and fail on Relax 0.27, and {len(relax - relay)} go"
    assert said in (ROOT / "docs" / "leaving-relay.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("case", "build", "frontend", "outcome"),
    [
        ("gemm-4x4-tune", "0.8", "relay", "error"),
        ("gemm-4x4-tune", "0.19-xtc", "relay", "pass"),
        ("squeeze-empty-then-axis-4", "0.9-hhb", "relay", "error"),
        ("squeeze-empty-then-axis-4", "0.19-xtc", "relay", "pass"),
        ("squeeze-empty-then-axis-4", "0.9", "relay", "error"),
        ("squeeze-empty-then-axis-4", "0.10", "relay", "pass"),
        ("shape-cast-symbolic", "0.15", "relay", "pass"),
        ("shape-cast-symbolic", "0.20", "relax", "error"),
        ("min-two-constants", "0.26", "relax", "error"),
        ("min-two-constants", "0.27", "relax", "pass"),
    ],
)
def test_the_founding_reports_show_their_history(published, case, build, frontend, outcome):
    assert published[f"bugs/{case}", build, frontend, "cpu"]["outcome"] == outcome


def test_each_report_shows_its_symptom_on_an_upstream_release(published):
    reports = {case.id: case.report for case in shipped().verdicts.cases.values() if case.symptom}
    shown = {reports[key[0]] for key, cell in published.items() if cell["symptom"] and "-" not in key[1]}
    assert shown == set(reports.values())


def test_nvcc_refusing_a_float_index_is_a_refusal_for_the_right_reason(published):
    cell = published["diagnostics/onnx-gather-float-indices", "0.16", "relax", "cuda-sim"]
    assert (cell["outcome"], cell["stage"]) == ("pass", "compile")


def test_a_wrong_float16_cast_is_tvms_until_upstream_added_its_routine(published):
    casts = [cell for key, cell in published.items() if "DOUBLE_to_FLOAT16" in key[0]]
    wrong = [cell for cell in casts if cell["outcome"] == "wrong"]
    assert {cell["build"] for cell in wrong if not cell["caveat"]} == {"0.7", "0.8", "0.9", "0.9-hhb", "0.10"}


def test_no_fault_of_a_third_party_build_shows_on_upstreams_release_too(published):
    for (case, build, *lane), cell in published.items():
        if cell["caveat"] and "-" in build:
            upstream = published.get((case, build.partition("-")[0], *lane))
            assert not upstream or upstream["signature"] != cell["signature"], (case, build)


def test_no_peak_of_memory_by_an_unknown_method_is_published(published):
    timings = [cell["timing"] for cell in published.values() if cell["timing"]]
    assert timings
    for timing in (timing for timing in timings if timing.memory_method is None):
        for series in filter(None, [*timing.pipelines.values(), timing.onnxruntime]):
            assert series.figure("peak_mib") is None


@pytest.mark.parametrize(
    ("case", "target"),
    [
        ("conformance/1.12/test_nonmaxsuppression_single_box+const", "cpu"),
        ("bugs/cuda-half-sinh", "cuda-sim"),
    ],
)
def test_a_failure_with_the_wheels_own_numpy_or_toolkit_is_tvms(published, case, target):
    old, new = (published[case, build, "relax", target] for build in ("0.24", "0.25"))
    assert (old["outcome"], new["outcome"]) == ("pass", "error")
    assert new["caveat"] is None


def test_the_founding_message_got_worse_in_0_8(published):
    old, new = (published["bugs/sigmoid-size-mismatch", build, "relay", "cpu"] for build in ("0.7", "0.8"))
    assert old["grade"] > new["grade"]
