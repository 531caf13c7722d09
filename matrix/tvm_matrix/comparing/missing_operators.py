"""Tells an operator that the ONNX importer lacks from one of which it refuses only some forms."""

import re

from tvm_matrix.comparing.causes import sole_operator
from tvm_matrix.comparing.comparison import Side
from tvm_matrix.model import Frontend

# TVM's two ways to say that its importer has no converter for an operator.
_NO_CONVERTER = re.compile(
    r"operators are not supported for frontend ONNX: ([\w, .]+)|\bOperator (\w+) not implemented"
)


def missing_operators(side: Side) -> set[tuple[Frontend, str]]:
    """The operators for which a frontend says that it has no converter, and which it passes in no model."""
    refused: set[tuple[Frontend, str]] = set()
    passed: set[tuple[Frontend, str]] = set()
    for cell in side.cells.values():
        case = side.cases[cell.case]
        if cell.outcome == "pass" and not case.invalid:
            passed.update((cell.frontend, name) for name in case.onnx_operators)
        elif cell.outcome == "unsupported" and (found := _NO_CONVERTER.search(cell.message)):
            named = {*re.findall(r"\w+", found[1] or found[2]), sole_operator(case)}
            refused.update((cell.frontend, name) for name in case.onnx_operators if name in named)
    return refused - passed
