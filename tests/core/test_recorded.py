import shutil

import pytest

from matrix.analysis.archive import archived
from matrix.analysis.recorded import PUBLISHED, with_recorded
from matrix.errors import BadInput
from matrix.model import CellKey, Observation, Record
from matrix.store.folder import RECORD_FILE, read_record
from tests.core.test_stored_results import FORMAT_1
from tests.results.made import build, saved
from tests.support import ROOT, read_cells, tvm_matrix

CASE = "bugs/min-two-constants"


def changed(record, case):
    return record._replace(
        cases=record.cases | {case: record.cases[case].model_copy(update={"digest": "new"})}
    )


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    shutil.copy(PUBLISHED / RECORD_FILE, folder)
    tvm_matrix("report", folder, TVM_MATRIX_CACHE=folder / "empty")
    return read_cells(folder)


def test_the_published_results_are_small_and_have_nothing_broken(published):
    assert (PUBLISHED / RECORD_FILE).stat().st_size < 25e6
    assert not [key for key, cell in published.items() if cell["outcome"] == "broken"]


def test_every_upstream_release_is_published(published):
    measured = {key[1] for key, cell in published.items() if cell["outcome"] == "pass"}
    assert measured >= {f"0.{minor}" for minor in range(7, 28)}


def test_every_upstream_release_has_the_whole_yardstick_edition(published):
    yardstick = {key[0] for key in published if key[0].startswith("conformance/1.12/")}
    assert len(yardstick) == 922 + 101
    for minor in range(7, 28):
        for frontend in ["relay"] * (minor <= 19) + ["relax"] * (minor >= 16):
            outcomes = {published[case, f"0.{minor}", frontend, "cpu"]["outcome"] for case in yardstick}
            assert "pass" in outcomes
            assert "not-run" not in outcomes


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
    reports = {case.id: case.report for case in read_record(PUBLISHED, set()).cases.values() if case.symptom}
    shown = {reports[key[0]] for key, cell in published.items() if cell["symptom"] and "-" not in key[1]}
    assert shown == set(reports.values())


def test_a_float16_cast_that_depends_on_the_build_is_not_held_against_the_release(published):
    casts = [cell for key, cell in published.items() if "DOUBLE_to_FLOAT16" in key[0]]
    wrong = [cell for cell in casts if cell["outcome"] == "wrong"]
    assert wrong
    assert [(cell["case"], cell["build"]) for cell in wrong if not cell["caveat"]] == []


def test_the_founding_message_got_worse_in_0_8(published):
    old, new = (published["bugs/sigmoid-size-mismatch", build, "relay", "cpu"] for build in ("0.7", "0.8"))
    assert old["grade"] > new["grade"]


def test_recorded_columns_are_marked_and_only_for_unchanged_cases():
    fresh = read_record(FORMAT_1)
    both = with_recorded(fresh, ["0.7", "0.27"])
    assert (both.builds["0.7"].recorded, both.builds["0.27"].recorded) == (True, False)
    assert both.builds["0.7"].measured
    key = CellKey(CASE, "0.7", "relay", "cpu")
    assert key in both.observations
    assert key not in with_recorded(changed(fresh, CASE), ["0.7"]).observations


def test_an_archive_drops_cells_of_a_changed_case_and_every_location():
    run = read_record(FORMAT_1)
    located = run._replace(
        builds={
            name: build.model_copy(update={"location": "/a/b/bin/python"})
            for name, build in run.builds.items()
        }
    )
    archive = archived(None, located)
    assert archive.observations == run.observations
    assert not any(build.location for build in archive.builds.values())
    later = changed(Record({}, run.cases, run.expectations, {}), CASE)
    assert {key.case for key in archived(archive, later).observations} == set(run.cases) - {CASE}
    for seen, said in (
        (Observation(ending="harness"), "broken"),
        (Observation(ending="absent", stderr="/a/b/c"), "path"),
    ):
        with pytest.raises(BadInput, match=said):
            archived(None, located._replace(observations={next(iter(run.observations)): seen}))


def test_archive_loses_no_cell_in_silence(tmp_path):
    old, new, into = (tmp_path / name for name in ("old", "new", "into"))
    saved(old, {"s/a 0.26": "pass", "s/b 0.26": "pass"})
    saved(new, {"s/b 0.26": "error"}, builds=[build("0.26", install="rebuilt")])
    refused = tvm_matrix("archive", old, new, "--into", into, status=2)
    assert "different installs of 0.26" in refused.stderr
    assert not (into / RECORD_FILE).exists()
    assert "Dropped" not in tvm_matrix("archive", old, "--into", into).stdout
    assert "Dropped 1 cell of 0.26" in tvm_matrix("archive", new, "--into", into).stdout
    assert [key.case for key in read_record(into).observations] == ["s/b"]
