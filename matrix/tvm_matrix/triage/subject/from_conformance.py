"""Makes a subject of a test of the conformance suite, which has no files of its own."""

import base64
from pathlib import Path

from onnx import numpy_helper

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Case, Tensor
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.onnx_models import load_model
from tvm_matrix.onnx_tools.oracle import Answer
from tvm_matrix.suites.case_file import CaseFile
from tvm_matrix.suites.conformance_suite import ConformanceSuite
from tvm_matrix.suites.select import select_cases
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.values import to_array


def is_test_id(path: Path) -> bool:
    return path.parts[:1] == (ConformanceSuite.name,) and len(path.parts) == 3 and not path.exists()


def find_test(case_id: str) -> Case:
    try:
        similar = select_cases([ConformanceSuite.name], case_id)
    except BadInput as error:
        raise BadInput(str(error).removeprefix("-k ")) from error
    case = next((case for case in similar if case.info.id == case_id), None)
    if case is None:
        raise BadInput(f"{case_id}: there is no such test. Did you mean {similar[0].info.id}?")
    return case


def write_test(test: Case, model: Path) -> Path | None:
    """Writes the model, and returns the folder of those of its inputs that are tensors, if it has any."""
    model.write_bytes(base64.b64decode(test.program.model or ""))
    tensors = {entry.name: entry.value for entry in test.program.inputs if isinstance(entry.value, Tensor)}
    (folder := model.with_name("inputs")).mkdir()
    for position, (name, value) in enumerate(tensors.items()):
        tensor = numpy_helper.from_array(to_array(value), name)
        (folder / f"input_{position}.pb").write_bytes(tensor.SerializeToString())
    return folder if tensors else None


def subject_of_test(test: Case, model: Path, rtol: float | None, atol: float | None) -> Subject:
    """The very case that `run` has, so that it gets the same verdict unless a tolerance is given."""
    limits = {
        "rtol": test.expectation.rtol if rtol is None else rtol,
        "atol": test.expectation.atol if atol is None else atol,
    }
    case = test.model_copy(update={"expectation": test.expectation.model_copy(update=limits)})
    # It is no longer part of the suite, whose scores are by edition.
    case = case.with_info(suite="try", edition=None)
    table = CaseFile.model_validate({"title": test.info.title, **limits})
    notes = ("Judged by the outputs that ONNX stores with the test.", *filter(None, [test.info.note]))
    inputs = {
        entry.name: to_array(entry.value) for entry in test.program.inputs if isinstance(entry.value, Tensor)
    }
    if len(inputs) < len(test.program.inputs):
        unexamined = "Not all of its inputs are tensors, so it gets no search for a node and no reproducer."
        return Subject(model, case, table, (*notes, unexamined), temporary=True)
    answer = Answer("valid", test.expectation.outputs, given=True)
    return Subject(model, case, table, notes, Specimen(load_model(model), inputs), answer, temporary=True)
