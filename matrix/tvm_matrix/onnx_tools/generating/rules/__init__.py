"""This package holds a rule for each operator that any release's ONNX importer has.

The rules are written from ONNX's text alone, and never to hit a known fault. A form's name and meaning are
part of ids, so add a form rather than change one.
"""

from tvm_matrix.onnx_tools.generating.calls import Rule
from tvm_matrix.onnx_tools.generating.rules import (
    control,
    elementwise,
    extensions,
    images,
    indexing,
    linear,
    norms,
    quantised,
    reductions,
    shapes,
    windows,
)
from tvm_matrix.onnx_tools.generating.rules.idioms import with_idioms

_FAMILIES = (
    control,
    elementwise,
    extensions,
    images,
    indexing,
    linear,
    norms,
    quantised,
    reductions,
    shapes,
    windows,
)
RULES: dict[str, Rule] = with_idioms(
    dict(sorted(item for family in _FAMILIES for item in family.RULES.items()))
)
