import json
import shutil
from pathlib import Path

import jsonschema
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from tests import made
from tests.made import written
from tests.support import ROOT, read_cells, tvm_matrix
from tvm_matrix.errors import BadInput
from tvm_matrix.interface.running import load
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Observation, Results
from tvm_matrix.output.report import update_report, write_observations, write_report
from tvm_matrix.results.matrix import matrix_of
from tvm_matrix.results.opening import open_matrix, read_record
from tvm_matrix.store.cache import Cache
from tvm_matrix.store.folder import OBSERVATIONS_FILE

# Written by a real run, and never regenerated: every later release must open it.
FORMAT_1 = Path(__file__).with_name("format-1")
SCHEMA = json.loads((ROOT / "docs" / "results.schema.json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "results")


def test_the_published_schema_is_the_models_own():
    assert {**Results.model_json_schema(), "$schema": SCHEMA["$schema"]} == SCHEMA


def test_format_1_opens_whole_and_is_judged_again_with_no_tvm(folder, tmp_path):
    before = {key: cell["outcome"] for key, cell in read_cells(folder).items()}
    assert len(load(folder).cells) == len(before) > 0
    (folder / "results.json").unlink()
    tvm_matrix("report", folder, TVM_MATRIX_CACHE=tmp_path / "empty")
    assert {key: cell["outcome"] for key, cell in read_cells(folder).items()} == before
    jsonschema.validate(json.loads((folder / "results.json").read_text()), SCHEMA)
    assert not (tmp_path / "empty" / "environments").exists()


def test_a_record_survives_writing(tmp_path):
    record = read_record(FORMAT_1)
    written(write_observations, tmp_path, record)
    assert read_record(tmp_path) == record


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_record_is_refused(tmp_path_factory, place, cut):
    data = bytearray((FORMAT_1 / OBSERVATIONS_FILE).read_bytes())
    # The frame's first bytes include some that do not affect the content, and its last four are a checksum.
    position = 8 + int(place * (len(data) - 16))
    data[position:] = b"" if cut else bytes([data[position] ^ 0x55]) + data[position + 1 :]
    folder = tmp_path_factory.mktemp("damaged")
    (folder / OBSERVATIONS_FILE).write_bytes(data)
    with pytest.raises(BadInput, match="damaged"):
        read_record(folder)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 2, "builds": {}}', "has format 2, newer than"),
        ('{"format": 1, "builds": [', "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"format": 1, "builds": [{"id": "../../x"}], "cases": [], "cells": []}', "builds.0.id"),
    ],
    ids=["newer", "cut short", "nested", "path as id"],
)
def test_a_bad_results_file_gets_a_clear_error(folder, text, said):
    (folder / "results.json").write_text(text)
    with pytest.raises(BadInput, match=said):
        open_matrix(folder)
    assert (folder / "results.json").read_text() == text


def test_a_newer_record_says_so(tmp_path):
    (tmp_path / OBSERVATIONS_FILE).write_bytes(zstandard.compress(b'{"format": 3}\n'))
    assert "Upgrade" in tvm_matrix("report", tmp_path, status=2).stderr


@given(st.integers(0, 200), st.binary(max_size=3))
def test_a_corrupt_cache_entry_is_a_miss(tmp_path_factory, position, junk):
    with pytest.MonkeyPatch.context() as patch:
        root = tmp_path_factory.mktemp("cache")
        patch.setenv("TVM_MATRIX_CACHE", str(root))
        cache, entry = Cache("x", Observation), Observation(ending="timeout", stdout="a long story " * 9)
        cache.put("abcd", entry)
        assert cache.get("abcd") == entry
        path = root / "x" / "ab" / "abcd"
        data = path.read_bytes()
        path.write_bytes(data[:position] + junk + data[position + 1 + len(junk) :])
        assert cache.get("abcd") in (None, entry)


def test_a_report_is_kept_only_while_its_record_and_its_files_are_unchanged(tmp_path):
    def update(record):
        return update_report(tmp_path, record, []).verdicts.results()

    record = read_record(FORMAT_1)
    first = update(record)
    later = {
        name: build.model_copy(update={"measured": "2030-01-01"}) for name, build in record.builds.items()
    }
    assert update(record._replace(builds=later)) == first
    for path in (tmp_path / "index.html", tmp_path / "results.json"):
        whole = path.read_bytes()
        path.write_text("damaged")
        update(record)
        assert path.read_bytes() == whole
    crashed = dict.fromkeys(record.observations, Observation(ending="signal", signal="SIGSEGV", stage="run"))
    no_outputs = {
        name: wanted.model_copy(update={"outputs": ()}) for name, wanted in record.expectations.items()
    }
    for changed in (record._replace(observations=crashed), record._replace(expectations=no_outputs)):
        update(record)
        assert update(changed).cells == judge_record(changed).cells != first.cells


@pytest.fixture
def run(tmp_path):
    write_report(tmp_path / "run", matrix_of(made.record({"a 0.26": "wrong"})))
    return tmp_path / "run"


def test_report_judges_an_edited_verdict_again_and_removes_the_exports_of_the_edit(run):
    edited = (run / "results.json").read_text().replace('"outcome":"wrong"', '"outcome":"pass"')
    (run / "results.json").write_text(edited)
    made.command("export", run)
    made.command("report", run)
    assert [cell.outcome for cell in load(run).cells] == ["wrong"]
    assert (run / "results.earlier.json").read_text() == edited
    assert not (run / "summary.md").exists()
    made.command("export", run)
    made.command("report", run)
    assert (run / "summary.md").exists()


def test_a_results_file_that_does_not_belong_to_the_observations_beside_it_is_refused(run, tmp_path):
    for text in ((made.bare(tmp_path / "own", {"a 0.26": "pass"}) / "results.json").read_text(), "{"):
        (run / "results.json").write_text(text)
        assert "Move it to another folder" in made.command("check", run, "--baseline", run, status=2)


def test_builds_stand_oldest_first_whatever_their_order_in_the_file(tmp_path):
    folder = made.bare(tmp_path / "own", {f"a {name}": "pass" for name in ("0.27", "0.9", "0.10")})
    assert [build.id for build in load(folder).builds] == ["0.9", "0.10", "0.27"]
