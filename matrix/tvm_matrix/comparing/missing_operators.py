"""This module tells an operator that the ONNX importer lacks from one of which it refuses only some forms."""

import re
from functools import lru_cache

from tvm_matrix.comparing.sides import Side
from tvm_matrix.model import Frontend

# TVM's two ways to say that its importer has no converter for an operator.
_NO_CONVERTER = re.compile(
    r"operators are not supported for frontend ONNX: ([\w, .]+)|\bOperator (\w+) not implemented"
)


@lru_cache(maxsize=2)
def missing_operators(side: Side) -> set[tuple[Frontend, str]]:
    """Returns the operators for which a frontend says it has no converter, and that it passes nowhere."""
    passed: set[tuple[Frontend, str]] = set()
    refusals = []
    for lane in side.lanes:
        for name, brief in side.briefs(lane).items():
            if brief.outcome == "pass" and not side.cases[name].invalid:
                passed.update((lane.frontend, operator) for operator in side.cases[name].onnx_operators)
            elif brief.outcome == "unsupported":
                refusals.append((side.cases[name], lane))
    missing: set[tuple[Frontend, str]] = set()
    for case, lane in refusals:
        # Reading a cell is slow, so only one that could add an operator is read.
        unknown = {(lane.frontend, operator) for operator in case.onnx_operators} - passed - missing
        if unknown and (cell := side.cell(case.id, lane)) and (found := _NO_CONVERTER.search(cell.message)):
            named = {*re.findall(r"\w+", found[1] or found[2]), case.sole_operator}
            missing.update(pair for pair in unknown if pair[1] in named)
    return missing
