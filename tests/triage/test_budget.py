import time

import pytest

from tests.support import RELAX_BUILD
from tvm_matrix.catalog.selection import select_builds
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.script import script_case
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.schedule import OutOfTime
from tvm_matrix.runner.settings import Settings


@pytest.mark.tvm
def test_the_budget_ends_a_cell_that_is_under_way():
    def task(source):
        table = CaseFile(title="t", frontends=("relax",), timeout=3600)
        return Task(script_case("try/t", table, source), RELAX_BUILD, "relax", "cpu")

    with Lab(select_builds([RELAX_BUILD]), Settings(backend="local", jobs=1, keep_warm=True)) as lab:
        lab.observe([task("pass")])
        with lab.until(time.monotonic() + 1), pytest.raises(OutOfTime):
            lab.observe([task("import time\ntime.sleep(3000)")])
