import pytest

from tests.made import build, saved, written
from tests.store.test_stored_results import FORMAT_1
from tests.support import tvm_matrix
from tvm_matrix import load
from tvm_matrix.errors import BadInput
from tvm_matrix.model import ColumnKey, Observation, Record
from tvm_matrix.output.report import write_observations
from tvm_matrix.results.archive import archived
from tvm_matrix.results.matrix import matrix_from, matrix_of
from tvm_matrix.results.opening import read_record
from tvm_matrix.results.published import published, with_recorded

CASE = "bugs/min-two-constants"


def changed(record, case):
    return record._replace(
        cases=record.cases | {case: record.cases[case].model_copy(update={"digest": "new"})}
    )


def test_recorded_columns_are_marked_and_only_for_unchanged_cases():
    fresh, column = read_record(FORMAT_1), ColumnKey("0.7", "relay", "cpu")
    both = with_recorded(fresh, ["0.7", "0.27"])
    assert (both.builds["0.7"].recorded, both.builds["0.27"].recorded) == (True, False)
    assert both.builds["0.7"].measured
    assert both.verdicts.cell(CASE, column) == published().verdicts.cell(CASE, column) is not None
    assert with_recorded(changed(fresh, CASE), ["0.7"]).verdicts.cell(CASE, column) is None


def test_recorded_cells_are_stored_with_their_verdicts_and_what_a_page_shows(tmp_path):
    both = with_recorded(read_record(FORMAT_1), ["0.7", "0.20"])
    written(write_observations, tmp_path, both)
    assert load(tmp_path) == both.verdicts.results()
    seen = read_record(tmp_path).observations
    assert "TypeError" in seen[CASE, "0.20", "relax", "cpu"].raised.type
    assert seen[CASE, "0.7", "relay", "cpu"].previews["actual"]


def test_an_archive_drops_cells_of_a_changed_case_and_every_location():
    def added(archive, run):
        return archived(archive or matrix_from({}, ()), [matrix_of(run)]).matrix

    run = read_record(FORMAT_1)
    located = {
        name: build.model_copy(update={"location": "/a/b/bin/python"}) for name, build in run.builds.items()
    }
    archive = added(None, run._replace(builds=located))
    assert list(archive.rows()) == list(matrix_of(run).rows())
    assert not any(build.location for build in archive.builds.values())
    later = changed(Record({}, run.cases, run.expectations, {}), CASE)
    assert added(archive, later).verdicts.cases.keys() == set(run.cases) - {CASE}
    for seen, said in (
        (Observation(ending="harness"), "broken"),
        (Observation(ending="absent", stderr="/a/b/c"), "path"),
    ):
        with pytest.raises(BadInput, match=said):
            added(None, run._replace(builds=located, observations={next(iter(run.observations)): seen}))


def test_archive_loses_no_cell_in_silence(tmp_path):
    old, new, into = (tmp_path / name for name in ("old", "new", "into"))
    saved(old, {"s/a 0.26": "pass", "s/b 0.26": "pass"})
    saved(new, {"s/b 0.26": "error"}, builds=[build("0.26", install="rebuilt")])
    refused = tvm_matrix("archive", old, new, "--into", into, status=2)
    assert "different installs of 0.26" in refused.stderr
    assert not into.exists()
    assert "Dropped" not in tvm_matrix("archive", old, "--into", into).stdout
    assert "Dropped 1 cell of 0.26" in tvm_matrix("archive", new, "--into", into).stdout
    assert [key.case for key in read_record(into).observations] == ["s/b"]
