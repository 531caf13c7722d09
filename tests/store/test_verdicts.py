"""The database of verdicts gives back what was judged, and is made again when that would differ."""

import json
import shutil

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from tests.made import SEEN, build, command, record, saved, written
from tvm_matrix import load, read_record
from tvm_matrix.files import PACKAGE, cache_folder
from tvm_matrix.judge import cells as judging
from tvm_matrix.judge.cells import judge_cell, judge_record
from tvm_matrix.judge.rules_digest import rules_digest
from tvm_matrix.model import FRONTENDS, TARGETS, CellKey, ColumnKey
from tvm_matrix.output.report import write_archive, write_observations, write_verdicts
from tvm_matrix.results import matrix as matrices
from tvm_matrix.results.matrix import matrix_of

KEYS = st.builds(CellKey, *map(st.sampled_from, ("abcdé", ("0.9", "0.26"), FRONTENDS, TARGETS)))
OBSERVATIONS = st.builds(
    lambda seen, seconds: seen.model_copy(update={"seconds": seconds}),
    st.sampled_from(list(SEEN.values())),
    st.sampled_from([{}, {"import": 0.25}]),
)
RECORDS = st.builds(
    lambda cells, pending, shard: record(cells, pending=frozenset(pending - cells.keys()), shard=shard),
    st.dictionaries(KEYS, OBSERVATIONS, max_size=30),
    st.sets(KEYS),
    st.sampled_from([None, "1/2"]),
)


@given(RECORDS)
def test_every_query_agrees_with_judging_in_memory(made):
    verdicts, results = matrix_of(made).verdicts, judge_record(made)
    assert verdicts.results() == results
    for cell in results.cells:
        column = ColumnKey(*cell.key[1:])
        assert verdicts.cell(cell.case, column) == cell
        assert verdicts.briefs(column)[cell.case] == cell.brief
    assert verdicts.total("pass") == len(list(verdicts.cells(lambda brief: brief.outcome == "pass")))


@given(RECORDS.filter(lambda made: made.cases), st.sampled_from([write_observations, write_archive]))
def test_any_record_survives_writing(tmp_path_factory, made, write):
    folder = tmp_path_factory.mktemp("record")
    written(write, folder, made)
    assert read_record(folder)._replace(shard=made.shard) == made


@given(RECORDS, st.sampled_from([None, 0, 2]))
def test_results_json_is_read_the_same_in_any_layout(tmp_path_factory, made, indent):
    folder, results = tmp_path_factory.mktemp("results"), judge_record(made)
    written(write_verdicts, folder, matrices.Matrix(matrix_of(made).verdicts))
    ours = shutil.copytree(folder, folder / "ours", ignore=shutil.ignore_patterns("ours"))
    (folder / "results.json").write_text(
        json.dumps(json.loads((ours / "results.json").read_text()), indent=indent)
    )
    assert load(ours) == load(folder) == results


def test_that_a_release_has_no_relay_is_stored_once(tmp_path):
    cells = {f"case-{number} 0.27 {frontend}": "n/a" for number in range(500) for frontend in FRONTENDS}
    saved(tmp_path, cells, [build("0.27", frontends=("relax",))])
    with zstandard.open(tmp_path / "observations.jsonl.zst", "rt") as lines:
        assert sum('"0.27","relay"' in line for line in lines) == 1
    assert len(load(tmp_path).cells) == 1000


@pytest.fixture
def judged(tmp_path, own_folder, monkeypatch):
    """The keys of the cells that are judged from now on, in a folder that has been opened once."""
    load(saved(tmp_path / "run", {"a 0.26": "pass"}))
    keys = []

    def noting(key, *others):
        keys.append(key)
        return judge_cell(key, *others)

    monkeypatch.setattr(judging, "judge_cell", noting)
    yield keys
    rules_digest.cache_clear()


def test_an_unchanged_folder_is_not_judged_again_and_a_changed_one_is(tmp_path, judged):
    assert (load(tmp_path / "run").cells[0].outcome, judged) == ("pass", [])
    saved(tmp_path / "run", {"a 0.26": "wrong"})
    assert load(tmp_path / "run").cells[0].outcome == "wrong"
    assert len(list(cache_folder().glob("verdicts/*"))) == 1


@pytest.mark.parametrize("file", ["judge/outcome.py", "catalog/names/0.27.json.zst", "names/changes.toml"])
def test_verdicts_are_made_again_when_the_rules_or_the_names_change(tmp_path, judged, monkeypatch, file):
    command("report", tmp_path / "run")
    ignored = shutil.ignore_patterns("__pycache__", "simulator", "render", "probe")
    copy = shutil.copytree(PACKAGE, tmp_path / "package", ignore=ignored)
    monkeypatch.setattr("tvm_matrix.judge.rules_digest.PACKAGE", copy)
    for edit, cells in ((b"", 0), (b"\n", 1)):
        (copy / file).write_bytes((copy / file).read_bytes() + edit)
        rules_digest.cache_clear()
        load(tmp_path / "run")
        assert len(judged) == cells


def test_a_damaged_database_is_made_again(tmp_path, judged):
    [database] = cache_folder().glob("verdicts/*")
    database.write_bytes(database.read_bytes().replace(b'"pass"', b'"n/a" '))
    assert (load(tmp_path / "run").cells[0].outcome, len(judged)) == ("pass", 1)
