"""The cases that write a file: one dense layer, in each form."""

import numpy as np
import onnx

from tvm_matrix.files import digest
from tvm_matrix.model import SAVED_FORMS, Case, SavedContent, SavedFile, SavedForm
from tvm_matrix.onnx_tools.onnx_models import with_constants
from tvm_matrix.suites.case_file import CaseFile
from tvm_matrix.suites.freeze import onnx_case
from tvm_matrix.values import to_value

_LAYER = """
<ir_version: 4, opset_import: ["" : 9]>
dense (float[3, 8] x, float[8, 5] w, float[5] b) => (float[3, 5] y)
{
    product = MatMul (x, w)
    y = Add (product, b)
}
"""
_SHAPES = {"x": (3, 8), "w": (8, 5), "b": (5,)}
# Printed text holds constants only as JSON, and would then show nothing that the form `json` does not.
_HOLDS_WEIGHTS: tuple[SavedForm, ...] = ("library", "json")


def writing_cases() -> list[Case]:
    return [_writing_case(form) for form in SAVED_FORMS]


def _writing_case(form: SavedForm) -> Case:
    random, model = np.random.RandomState(0), onnx.parser.parse_model(_LAYER)
    inputs = {name: random.uniform(-1, 1, shape).astype("float32") for name, shape in _SHAPES.items()}
    if form in _HOLDS_WEIGHTS:
        model = with_constants(model, {name: inputs.pop(name) for name in ("w", "b")})
    expected = tuple(map(to_value, inputs.values())) if form == "params" else None
    # No operators, since what fails here is the file.
    table = CaseFile(title=f"{SAVED_FORMS[form].title}: writing it", operators=())
    case = onnx_case(f"saved/{form}/write", table, model, inputs, expected)
    saved = SavedContent(form=form, name=SAVED_FORMS[form].file_name)
    program = case.program.model_copy(update={"kind": "saved", "saved": saved})
    return case.model_copy(update={"program": program}).with_info(
        kind="saved",
        saved=SavedFile(form=form),
        digest=digest(case.info.digest, form),
        selector=("--suite", "saved", "-k", f"saved/{form}/"),
    )
