"""A cell with no stored outputs is judged against another run of its program."""

import pytest

from tests.runner.programs import program_case, run

pytestmark = pytest.mark.tvm

BEFORE = "run_reference(stages, lambda: outputs_of(adding(2.0)))\n"
PROGRAMS = {
    "s/sound-pass": (BEFORE + "return relax.transform.FoldConstant()(adding(2.0))", "pass"),
    "s/changed-result": (BEFORE + "return adding(5.0)", "wrong"),
    "s/crash-afterwards": (BEFORE + "ctypes.string_at(0)", "crash"),
    "s/reference-raises": ("run_reference(stages, lambda: outputs_of(adding(2)))", "not-run"),
    "s/reference-crashes": ("run_reference(stages, lambda: ctypes.string_at(0))", "not-run"),
    "s/reference-hangs": ("run_reference(stages, lambda: time.sleep(99))", "not-run"),
}


def test_the_other_run_decides_and_its_own_failure_is_no_verdict():
    cases = [program_case(name, body) for name, (body, _) in PROGRAMS.items()]
    _, cells, _ = run(cases)
    assert {name: cell.outcome for name, cell in cells.items()} == {
        name: outcome for name, (_, outcome) in PROGRAMS.items()
    }
    assert "6.0 where 3.0 was expected" in cells["s/changed-result"].message
    assert all(cell.has_reason("no-oracle") for cell in cells.values() if cell.outcome == "not-run")
    assert run(cases)[1:] == (cells, [])
