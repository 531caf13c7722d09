"""Reasons are data. Only files from before that are read by their words."""

import json

import pytest

from tests.made import record
from tvm_matrix.comparing.changes import memory_limit, time_limit
from tvm_matrix.judge.cells import judge_record
from tvm_matrix.model import Cell, Observation, Reason

KEY = {"case": "a", "build": "b", "frontend": "relax", "target": "cpu"}


def test_a_limit_is_read_from_the_reason_whatever_the_words():
    seen = Observation(ending="timeout", detail="a while", reason=Reason(code="time-limit", limit=7))
    (cell,) = judge_record(record({"a 0.27": seen})).cells
    assert (time_limit(cell), memory_limit(cell)) == (7, None)
    reworded = Cell(**KEY, outcome="timeout", message="Not finished after 9 s.", reason=None)
    assert time_limit(Cell.model_validate_json(reworded.model_dump_json())) is None


@pytest.mark.parametrize(
    ("outcome", "message", "reason"),
    [
        ("timeout", "Not finished after 1.5 s.", Reason(code="time-limit", limit=1.5)),
        ("crash", "Killed at the memory limit of 4096 MiB.", Reason(code="memory-limit", limit=4096)),
        ("n/a", "This build's numpy has no int4 type.", Reason(code="old-package")),
        ("not-run", "Its shard's results are missing. Run that shard.", Reason(code="lost-shard")),
        ("error", "Not finished after 1.5 s.", None),
    ],
)
def test_an_older_results_file_gains_its_reasons(outcome, message, reason):
    assert (
        Cell.model_validate_json(json.dumps({**KEY, "outcome": outcome, "message": message})).reason == reason
    )
