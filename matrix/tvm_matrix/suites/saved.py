"""The suite `saved` has a case that writes one dense layer in each form.

The runner makes a case that reads from each file that those wrote.
"""

import numpy as np
import onnx

from tvm_matrix.model import HOST_TARGET, SAVED_FORMS, Case, SavedFile, SavedForm
from tvm_matrix.onnx_tools.onnx_models import with_constants
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.onnx.freezing import onnx_case
from tvm_matrix.programs.saved import writing_case
from tvm_matrix.suites.generated_suite import unmade
from tvm_matrix.values import to_value

_FORMS = {f"saved/{form}/write": form for form in SAVED_FORMS}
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


def listed(edition: None) -> list[Case]:
    return [
        unmade(name, (HOST_TARGET,), kind="saved", saved=SavedFile(form=form))
        for name, form in _FORMS.items()
    ]


def make(case_id: str) -> Case:
    form = _FORMS[case_id]
    random, model = np.random.RandomState(0), onnx.parser.parse_model(_LAYER)
    inputs = {name: random.uniform(-1, 1, shape).astype("float32") for name, shape in _SHAPES.items()}
    if form in _HOLDS_WEIGHTS:
        model = with_constants(model, {name: inputs.pop(name) for name in ("w", "b")})
    expected = tuple(map(to_value, inputs.values())) if form == "params" else None
    # No operators, since what fails here is the file.
    table = CaseFile(title=f"{SAVED_FORMS[form].title}: writing it", operators=())
    case = writing_case(onnx_case(case_id, table, model, inputs, expected), form)
    return case.with_info(selector=("--suite", "saved", "-k", f"saved/{form}/"))
