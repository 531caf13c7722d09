import pytest

from tests.made import build, saved
from tests.store.test_stored_results import FORMAT_1
from tests.support import tvm_matrix
from tvm_matrix.errors import BadInput
from tvm_matrix.model import CellKey, Observation, Record
from tvm_matrix.results.archive import archived
from tvm_matrix.results.published import with_recorded
from tvm_matrix.store.folder import read_record

CASE = "bugs/min-two-constants"


def changed(record, case):
    return record._replace(
        cases=record.cases | {case: record.cases[case].model_copy(update={"digest": "new"})}
    )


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
    assert not into.exists()
    assert "Dropped" not in tvm_matrix("archive", old, "--into", into).stdout
    assert "Dropped 1 cell of 0.26" in tvm_matrix("archive", new, "--into", into).stdout
    assert [key.case for key in read_record(into).observations] == ["s/b"]
