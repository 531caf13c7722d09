"""This module finds one of ONNX's own tests by its id, and writes out its model and inputs."""

import base64
from pathlib import Path

from onnx import numpy_helper

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Case, OnnxProgram, Tensor, traits_of_suite
from tvm_matrix.suites.select import select_cases
from tvm_matrix.values import to_array


def is_test_id(path: Path) -> bool:
    return len(path.parts) == 3 and bool(traits_of_suite(path.parts[0]).editions) and not path.exists()


def find_test(case_id: str) -> Case:
    try:
        similar = select_cases([case_id.partition("/")[0]], case_id)
    except BadInput as error:
        raise BadInput(str(error).removeprefix("-k ")) from error
    case = next((case for case in similar if case.info.id == case_id), None)
    if case is None:
        raise BadInput(f"{case_id}: there is no such test. Did you mean {similar[0].info.id}?")
    return case


def write_test(test: Case, model: Path) -> Path | None:
    """Writes the model, and returns the folder of those of its inputs that are tensors, if it has any."""
    assert isinstance(test.program, OnnxProgram)
    model.write_bytes(base64.b64decode(test.program.model))
    tensors = {entry.name: entry.value for entry in test.program.inputs if isinstance(entry.value, Tensor)}
    (folder := model.with_name("inputs")).mkdir()
    for position, (name, value) in enumerate(tensors.items()):
        tensor = numpy_helper.from_array(to_array(value), name)
        (folder / f"input_{position}.pb").write_bytes(tensor.SerializeToString())
    return folder if tensors else None
