"""This module makes the case of a generated model. Call it in an `Isolated` helper."""

import re
from copy import deepcopy

from tvm_matrix.errors import Broken
from tvm_matrix.model import Case, ImporterOption
from tvm_matrix.onnx_tools import runtimes
from tvm_matrix.onnx_tools.generating.building import declare_outputs
from tvm_matrix.onnx_tools.generating.placing import USUAL_OPSET
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.noise import measure_noise
from tvm_matrix.onnx_tools.oracle import Answer, answered, consult
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.cases import with_program
from tvm_matrix.programs.onnx.freezing import model_case
from tvm_matrix.programs.onnx.loading import loose_tolerances
from tvm_matrix.values import to_value

_LESS_THAN_A_BYTE = re.compile(r"(u?int|float)[246](_|$)")


def generated_case(
    case_id: str,
    title: str,
    specimen: Specimen,
    tags: tuple[str, ...],
    option: ImporterOption | None,
    steady: bool,
    oracle_failure: str | None,
) -> Case:
    """A `steady` model draws random numbers, and its outputs are the same all the same.

    With `oracle_failure`, the oracle has died of this model, and is not asked again.
    """
    model, inputs = specimen
    if oracle_failure:
        answer = Answer("unknown", reason=oracle_failure, at_run=True)
    elif steady:
        # onnxruntime lacks the newest versions of the random operators, which only add a type.
        older = deepcopy(model)
        older.opset_import[0].version = USUAL_OPSET
        answer = Answer("valid", tuple(map(to_value, runtimes.run_onnxruntime(older, inputs))), given=True)
    else:
        answer = consult(specimen, strict=True)
    if answer.status == "invalid":
        raise Broken(f"The rules made an invalid model for {case_id}. {answer.reason}")
    if any(_LESS_THAN_A_BYTE.match(array.dtype.name) for array in inputs.values()):
        answer = answer._replace(
            unspecified="Nothing says how values of less than a byte are packed for TVM."
        )
    if answer.outputs:
        declare_outputs(model, answer.outputs)
    table = CaseFile.model_validate({"title": title, "tags": tags, **loose_tolerances(model)})
    case = model_case(case_id, table, model, inputs)
    noise = measure_noise(model, [inputs], table.rtol) if answer.has_noise else []
    return answered(with_program(case, importer_option=option) if option else case, [answer], noise)
