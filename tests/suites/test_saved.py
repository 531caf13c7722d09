import pytest

import tvm_matrix
from tests import made
from tests.support import RELAX_BUILD, RELAY_BUILD
from tvm_matrix.model import SAVED_FORMS, Observation, SavedFile
from tvm_matrix.results.saved_tables import saved_tables
from tvm_matrix.runner.further_cells import with_further_cells
from tvm_matrix.runner.plan import plan
from tvm_matrix.suites.select import select_cases


def test_a_file_with_wrong_outputs_is_given_to_no_reader():
    case = select_cases(["saved"])[0]
    tasks = plan([case], ["good", "bad"], ["relax"], ["cpu"])
    right = Observation(
        ending="returned", stage="compare", outputs=case.expectation.outputs, items={"file": "AAAA"}
    )
    seen = {tasks[0].key: right, tasks[1].key: right.model_copy(update={"outputs": made.outputs(1)})}
    tasks, seen = with_further_cells(
        tasks, seen, lambda more: {task.key: made.SEEN["error"] for task in more}
    )
    assert [(task.case.info.saved.writer, task.build) for task in tasks[2:]] == [
        ("good", "good"),
        ("good", "bad"),
    ]
    assert not any(one.items for one in seen.values())


def test_a_release_that_cannot_read_the_older_file_regresses_and_reading_its_own_is_no_fix():
    cases = [
        made.case(f"s/from-{name}", saved=SavedFile(form="json", writer=name)) for name in ("0.25", "0.26")
    ]
    cells = {"s/from-0.25 0.25": "pass", "s/from-0.25 0.26": "error"}
    cells |= {"s/from-0.26 0.25": "error", "s/from-0.26 0.26": "pass"}
    changes = made.compared(made.record(cells, cases=cases)).every_change()
    assert [(change.case.id, change.kind) for change in changes] == [("s/from-0.25", "regression")]


@pytest.mark.tvm
def test_each_build_reads_its_own_files_and_only_some_of_the_others():
    results = tvm_matrix.run(suite="saved", tvm=[RELAY_BUILD, RELAX_BUILD], backend="local")
    tables = {
        table.form: {row.label: row for row in table.rows}
        for table in saved_tables(made.matrix_with(results).verdicts)
    }
    assert list(tables) == list(SAVED_FORMS)
    for row in (row for rows in tables.values() for row in rows.values()):
        assert (row.written.outcome, row.read[row.writer].outcome) == ("pass", "pass")
    assert tables["params"][RELAY_BUILD].read[RELAX_BUILD].outcome == "pass"
    assert "no function 'default'" in tables["library"][f"{RELAY_BUILD} Relay"].read[RELAX_BUILD].message
    assert tables["json"][f"{RELAY_BUILD} Relay"].read[RELAX_BUILD].outcome == "n/a"
