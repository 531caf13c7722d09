"""The commands for one model or script: try, bisect and reduce."""

from tvm_matrix.cli.triage_bisect import bisect
from tvm_matrix.cli.triage_reduce import reduce
from tvm_matrix.cli.triage_try import try_

__all__ = ["bisect", "reduce", "try_"]
