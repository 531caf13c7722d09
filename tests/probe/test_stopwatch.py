import subprocess
import sys

import pytest

from tvm_matrix.files import PACKAGE

# The small blocks keep the holes apart, so none is wide enough for the second set.
PROGRAM = """
import runpy, sys
MIB = 2**20
gauge = runpy.run_path(sys.argv[1])["MemoryGauge"]
earlier_case = bytearray(int(sys.argv[2]) * MIB)
del earlier_case
memory = gauge()
first = [(bytearray(4 * MIB), bytearray(100_000)) for _ in range(10)]
small = [block for _, block in first]
del first
second = [bytearray(5 * MIB) for _ in range(10)]
print(memory.peak_mib())
"""


@pytest.mark.parametrize("earlier_mib", [0, 30])
def test_peak_memory_does_not_depend_on_the_cases_that_came_before(earlier_mib):
    command = [sys.executable, "-c", PROGRAM, PACKAGE / "probe" / "stopwatch.py", str(earlier_mib)]
    assert float(subprocess.check_output(command)) == pytest.approx(51, abs=4)
