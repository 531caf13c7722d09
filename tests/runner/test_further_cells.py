"""A task whose run reports items gets a cell for each."""

import pytest

from tests.runner.programs import program_case, run
from tvm_matrix.runner.further_cells import TASK_MAKERS

pytestmark = pytest.mark.tvm

PASSES = "run_reference(stages, lambda: numpy.float32(3)); return adding(2.0)"
ITEMS = {"first": PASSES, "crash": "ctypes.string_at(0)", "hang": "time.sleep(99)", "last": f"pass; {PASSES}"}


def one_for_each_item(tasks, observations):
    for task in tasks:
        for name, body in observations[task.key].items.items():
            yield task._replace(case=program_case(f"{task.case.info.id}/{name}", body))


def test_a_crash_or_a_hang_costs_one_item_and_the_cache_gives_all_again(monkeypatch):
    monkeypatch.setitem(TASK_MAKERS, "python", one_for_each_item)
    cases = [program_case("s/all", f"stages.items.update({ITEMS!r}); {PASSES}")]
    record, cells, ran = run(cases)
    assert {name: cell.outcome for name, cell in cells.items()} == {
        "s/all": "pass",
        "s/all/first": "pass",
        "s/all/crash": "crash",
        "s/all/hang": "timeout",
        "s/all/last": "pass",
    }
    assert set(ran) == record.cases.keys() == cells.keys()
    assert not record.pending and not any(seen.items for seen in record.observations.values())
    assert run(cases)[1:] == (cells, [])
