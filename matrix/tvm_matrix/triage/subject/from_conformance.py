"""Writes out a test of the conformance suite, which has no files of its own, as a model and its inputs."""

import base64
from pathlib import Path

from onnx import numpy_helper

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Tensor
from tvm_matrix.suites.conformance_suite import ConformanceSuite
from tvm_matrix.suites.select import select_cases
from tvm_matrix.values import to_array


def is_test_id(path: Path) -> bool:
    return path.parts[:1] == (ConformanceSuite.name,) and len(path.parts) == 3 and not path.exists()


def write_test(case_id: str, model: Path) -> Path | None:
    """Returns the folder of its inputs, if it has any."""
    try:
        similar = select_cases([ConformanceSuite.name], case_id)
    except BadInput as error:
        raise BadInput(str(error).removeprefix("-k ")) from error
    program = next((case.program for case in similar if case.info.id == case_id), None)
    if program is None:
        raise BadInput(f"{case_id}: there is no such test. Did you mean {similar[0].info.id}?")
    assert program.model
    model.write_bytes(base64.b64decode(program.model))
    (folder := model.with_name("inputs")).mkdir()
    for position, entry in enumerate(program.inputs):
        if not isinstance(entry.value, Tensor):
            raise BadInput(f"{case_id}: its input {entry.name} is not a tensor, so only `run` takes it.")
        tensor = numpy_helper.from_array(to_array(entry.value), entry.name)
        (folder / f"input_{position}.pb").write_bytes(tensor.SerializeToString())
    return folder if program.inputs else None
