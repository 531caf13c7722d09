"""The commands for one model or script: try, bisect and reduce."""

from matrix.cli.triage_bisect import bisect
from matrix.cli.triage_reduce import reduce
from matrix.cli.triage_try import try_

__all__ = ["bisect", "reduce", "try_"]
