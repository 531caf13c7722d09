"""An archive's many files."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from tests.made import command, saved, written
from tests.store.test_stored_results import FORMAT_1
from tvm_matrix.errors import BadInput
from tvm_matrix.model import Expectation, Observation
from tvm_matrix.output.report import write_archive
from tvm_matrix.results.opening import read_record
from tvm_matrix.store import archive_files
from tvm_matrix.store.differences import packed, unpacked
from tvm_matrix.store.folder import OBSERVATIONS_FILE
from tvm_matrix.values import to_value

VALUES = arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(max_side=2))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.zst")}


@given(VALUES, VALUES)
def test_outputs_survive_being_stored_as_differences(expected, got):
    expectation = Expectation(outputs=(to_value(expected),) * 2)
    seen = Observation(ending="returned", outputs=tuple(map(to_value, (got, expected, [np.ones(1)]))))
    assert unpacked(packed(seen, expectation), expectation) == seen


def test_a_part_past_the_limit_is_split(tmp_path, monkeypatch):
    record = read_record(FORMAT_1)
    written(write_archive, tmp_path / "whole", record)
    monkeypatch.setattr(
        archive_files, "MAX_FILE_BYTES", max(map(len, files(tmp_path / "whole").values())) - 1
    )
    written(write_archive, tmp_path / "split", record)
    assert len(files(tmp_path / "split")) > len(files(tmp_path / "whole"))
    assert read_record(tmp_path / "split") == read_record(tmp_path / "whole") == record


def test_an_archive_in_one_file_is_converted_whole_and_then_only_gains_files(tmp_path):
    into = shutil.copytree(FORMAT_1, tmp_path / "archive")
    before = read_record(into)
    command("archive", saved(tmp_path / "1", {"s/a 0.11": "pass"}), "--into", into)
    assert not (into / OBSERVATIONS_FILE).exists()
    assert read_record(into).observations.items() > before.observations.items()
    earlier = files(into)
    command("archive", saved(tmp_path / "2", {"s/a 0.12": "pass"}), "--into", into)
    assert [path.parent.name for path, _ in files(into).items() - earlier.items()] == ["0.12"]


@pytest.mark.parametrize(
    ("name", "said"), [("../../x.jsonl.zst", "damaged"), ("parts/a/b.jsonl.zst", "No such")]
)
def test_an_index_that_names_a_wrong_file_is_refused(tmp_path, name, said):
    written(write_archive, tmp_path, read_record(FORMAT_1))
    index = json.loads((tmp_path / "archive.json").read_text())
    index["parts"][0]["file"] = name
    (tmp_path / "archive.json").write_text(json.dumps(index))
    with pytest.raises(BadInput, match=said):
        read_record(tmp_path)


def test_a_part_that_was_copied_over_another_is_refused(tmp_path):
    command("archive", saved(tmp_path / "run", {"s/a 0.25": "pass", "s/a 0.26": "pass"}), "--into", tmp_path)
    (one,), (other,) = (tmp_path.glob(f"parts/{name}/*") for name in ("0.25", "0.26"))
    shutil.copy(one, other)
    with pytest.raises(BadInput, match=f"{other.name} is damaged"):
        read_record(tmp_path)
