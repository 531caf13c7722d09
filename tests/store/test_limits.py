"""A small file of observations cannot take the machine's memory."""

import pytest
import zstandard

from tests import made
from tests.made import written
from tvm_matrix.store import limits
from tvm_matrix.store.folder import RECORD_FILE, read_record, write_archive, write_record

HEADER = b'{"format":1}\n'


def outputs(value):
    return b'{"observation":{"ending":"returned","outputs":[%s]}}\n' % value


@pytest.mark.parametrize(
    ("content", "lowered", "said"),
    [
        (HEADER + outputs(b"[]," * 600_000 + b"[]"), {}, "1,000,000 values on one line"),
        (HEADER + outputs(b"[" * 40 + b"]" * 40), {}, "32 levels of nesting"),
        (b"[" * 100_000, {}, "32 levels of nesting"),
        (HEADER + b"{}\n" * 200, {"MAX_LINES": 100}, "100 lines"),
        (HEADER + b" " * 2**21, {"MAX_LINE_BYTES": 2**20}, "1 MiB for one line"),
        (HEADER + b'{"shard":"%s"}\n' % (b"a" * 2**19) * 9, {"EXPANDED_BYTES": 2**20}, "1 MiB when it is"),
        (HEADER + outputs(b"[]," * 999 + b"[]") * 99, {"VALUES": 100}, "values, at line"),
    ],
    ids=["wide", "deep", "deep header", "lines", "long line", "size", "values"],
)
def test_each_limit_is_bad_input(tmp_path, monkeypatch, content, lowered, said):
    for name, limit in lowered.items():
        monkeypatch.setattr(limits, name, limit)
    (tmp_path / RECORD_FILE).write_bytes(zstandard.compress(content))
    assert said in made.command("report", tmp_path, status=2)


def test_brackets_in_a_message_are_not_nesting(tmp_path):
    made.saved(tmp_path, {"s/a 0.27": made.raised('"\\' + "[{" * 99)})
    made.command("report", tmp_path)


def test_the_files_of_an_archive_share_the_limits(tmp_path, monkeypatch):
    written(
        write_archive, tmp_path, made.record({f"s/a 0.{minor}": "pass" for minor in range(20, 28)}), level=1
    )
    monkeypatch.setattr(limits, "MAX_LINES", 10)
    assert "past the limit of 10 lines" in made.command("report", tmp_path, status=2)


def test_a_run_of_our_own_is_read_however_well_it_compresses(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 1000)
    record = made.record({"s/a 0.27": made.raised("a" * 10**6)})
    written(write_record, tmp_path, record)
    assert read_record(tmp_path) == record
