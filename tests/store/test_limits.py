"""A small file of observations cannot take the machine's memory."""

import pytest
import zstandard

from tests import made
from tests.made import written
from tvm_matrix import load
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Expectation, Observation
from tvm_matrix.output.report import write_archive, write_observations
from tvm_matrix.results.opening import read_record
from tvm_matrix.store import limits
from tvm_matrix.store.folder import OBSERVATIONS_FILE

HEADER = b'{"format":1}\n'


def outputs(value):
    return b'{"observation":{"ending":"returned","outputs":[%s]}}\n' % value


@pytest.mark.parametrize(
    ("content", "lowered", "said"),
    [
        (HEADER + outputs(b"[]," * 600_000 + b"[]"), {}, "1,000,000 values on one line"),
        (HEADER + outputs(b"[" * 40 + b"]" * 40), {}, "32 levels of nesting"),
        (b"[" * 100_000, {}, "32 levels of nesting"),
        (HEADER + b" " * 2**21, {"MAX_LINE_BYTES": 2**20}, "1 MiB for one line"),
        (HEADER + b'{"shard":"%s"}\n' % (b"a" * 2**19) * 9, {"EXPANDED_BYTES": 2**20}, "1 MiB when it is"),
        (HEADER + outputs(b"[]," * 999 + b"[]") * 99, {"VALUES": 100}, "values, at line"),
    ],
    ids=["wide", "deep", "deep header", "long line", "size", "values"],
)
def test_each_limit_is_bad_input(tmp_path, monkeypatch, content, lowered, said):
    for name, limit in lowered.items():
        monkeypatch.setattr(limits, name, limit)
    (tmp_path / OBSERVATIONS_FILE).write_bytes(zstandard.compress(content))
    assert said in made.command("report", tmp_path, status=2)


def test_brackets_in_a_message_are_not_nesting(tmp_path):
    made.saved(tmp_path, {"s/a 0.27": made.raised('"\\' + "[{" * 99)})
    made.command("report", tmp_path)


def test_the_files_of_an_archive_share_the_limits(tmp_path, monkeypatch):
    written(write_archive, tmp_path, made.record({f"s/a 0.{minor}": "pass" for minor in range(20, 28)}))
    monkeypatch.setattr(limits, "VALUES_PER_BYTE", 0)
    monkeypatch.setattr(limits, "VALUES", 60)
    assert "past the limit of 60 values" in made.command("report", tmp_path, status=2)


@pytest.mark.parametrize("write", [write_observations, write_archive])
@pytest.mark.parametrize("text", ["a", ","])
def test_a_run_of_our_own_is_read_however_well_it_compresses(tmp_path, monkeypatch, write, text):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 1000)
    monkeypatch.setattr(limits, "VALUES", 100)
    record = made.record({f"s/a 0.2{minor}": made.raised(text * 10**5) for minor in range(3)})
    written(write, tmp_path, record)
    assert read_record(tmp_path) == record


def nested(value, depth):
    return nested((value,), depth - 1) if depth else value


@pytest.mark.parametrize("outputs", [made.outputs(*range(5000)), nested((), 40)], ids=["long", "deep"])
@pytest.mark.parametrize("expected", [True, False])
def test_a_cell_that_a_reader_would_refuse_is_stored_as_its_verdict(tmp_path, monkeypatch, outputs, expected):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 10_000)
    seen = Observation(ending="returned", stage="compare", outputs=outputs, stdout="A log.")
    record = made.record({"s/a 0.27": seen})
    if expected:
        record.expectations["s/a"] = Expectation(outputs=outputs)
    written(write_observations, tmp_path, record)
    assert load(tmp_path).cells == judge_record(record).cells
    assert [one.stdout for one in read_record(tmp_path).observations.values()] == ["A log."]
