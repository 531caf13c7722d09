"""This module writes a model and its inputs, as plain files or into a case's folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from tvm_matrix.errors import BadInput
from tvm_matrix.files import Writer, replacing
from tvm_matrix.model import Tensor, Value
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.onnx_models import MAX_MODEL_BYTES, TEXT_SUFFIXES
from tvm_matrix.onnx_tools.onnx_weights import save_model, size_of, weights_of, write_model
from tvm_matrix.programs.subject import Subject
from tvm_matrix.programs.supplied_inputs import write_inputs
from tvm_matrix.store.output_folder import set_aside
from tvm_matrix.values import to_array, to_tensor

_MAX_WRITTEN_OUT = 64
_MAX_TEXT_MODEL_BYTES = 20_000
_EXPECTED = '''"""The outputs that ONNX stores with this test."""

from pathlib import Path

import numpy as np


def expected(*inputs):
    folder = Path(__file__).parent
    return [np.load(folder / f"expected-{{n}}.npy").astype(dtype) for n, dtype in enumerate({dtypes!r})]
'''


def check_saveable(subject: Subject) -> None:
    if subject.specimen and size_of(subject.specimen.model) > MAX_MODEL_BYTES:
        raise BadInput(
            f"--save: a case's model has a limit of {MAX_MODEL_BYTES >> 30} GiB. Use reduce first."
        )
    if subject.specimen is None:
        raise BadInput(
            "--save: not all of the test's inputs are tensors, and a case folder holds only those."
        )
    if subject.answer and subject.answer.status == "unknown":
        raise BadInput(
            f"--save: a case needs expected outputs, and there is no oracle. {subject.answer.reason}"
        )


def save(subject: Subject, folder: Path) -> dict[str, object]:
    assert subject.specimen
    if subject.answer and subject.answer.outputs and subject.answer.given:
        _write_expected(folder, subject.answer.outputs)
    inputs = _write_model(folder, subject.specimen)
    return {"inputs": inputs} if inputs else {}


def inputs_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}.inputs.npz")


def check_output(output: Path, sources: Sequence[Path]) -> None:
    if output.is_dir() or output.suffix.lower() in (*TEXT_SUFFIXES, ".py"):
        raise BadInput(f"--output: {output} cannot take a binary model. Name a file such as small.onnx.")
    for source in sources:
        if source.resolve() in (output.resolve(), inputs_path(output).resolve()):
            raise BadInput(f"--output: that would overwrite {source}. Choose another name.")


def make_room_for_specimen(output: Path) -> None:
    """Gives other names to the files that the model, its inputs and its weights would overwrite."""
    for path in (output, inputs_path(output), output.with_name(f"{output.name}.data")):
        set_aside(path)


def write_specimen(output: Path, specimen: Specimen, writing: Writer = replacing) -> None:
    try:
        # Both are written before either takes its place, so that an interruption leaves a pair that fits.
        with writing(output) as model, writing(inputs_path(output)) as inputs:
            write_model(specimen.model, model, output, writing)
            write_inputs(inputs, specimen.inputs)
    except OSError as error:
        raise BadInput(f"--output: cannot write {output}: {error.strerror}") from error


def as_text(model: onnx.ModelProto) -> str | None:
    """Returns the model in ONNX's text syntax, if it is small."""
    small = model.ByteSize() <= _MAX_TEXT_MODEL_BYTES and not weights_of(model)
    return onnx.printer.to_text(model).strip() if small else None


def _write_model(folder: Path, specimen: Specimen) -> dict[str, Any]:
    text = as_text(specimen.model)
    if text and _parses_to(text, specimen.model):
        (folder / "model.onnxtxt").write_text(text + "\n", encoding="utf-8")
    else:
        save_model(specimen.model, folder / "model.onnx")
    return {
        name: _input_table(folder, f"{number}-{re.sub(r'[^A-Za-z0-9]+', '_', name)[:40]}.npy", array)
        for number, (name, array) in enumerate(specimen.inputs.items())
    }


def _parses_to(text: str, model: onnx.ModelProto) -> bool:
    try:
        return bool(onnx.parser.parse_model(text) == model)
    except (onnx.parser.ParseError, RuntimeError, ValueError):
        return False


def _input_table(folder: Path, file: str, array: NDArray[Any]) -> dict[str, Any]:
    table = {"dtype": to_tensor(array).dtype, "shape": list(array.shape)}
    if array.dtype.kind == "O" or (array.size <= _MAX_WRITTEN_OUT and array.dtype.kind in "fib"):
        return table | {"data": array.ravel().tolist()}
    _write_array(folder / file, array)
    return table | {"file": file}


def _write_expected(folder: Path, outputs: Sequence[Value]) -> None:
    tensors = [to_array(output) for output in outputs if isinstance(output, Tensor)]
    if len(tensors) != len(outputs):
        raise BadInput("--save: not all of the test's outputs are tensors")
    for number, array in enumerate(tensors):
        _write_array(folder / f"expected-{number}.npy", array)
    source = _EXPECTED.format(dtypes=[array.dtype.name for array in tensors])
    (folder / "expected.py").write_text(source, encoding="utf-8")


def _write_array(path: Path, array: NDArray[Any]) -> None:
    # A .npy file cannot name the types that numpy lacks, and float32 holds all their values.
    plain = np.float32 if array.dtype.isbuiltin == 2 else str if array.dtype.kind == "O" else array.dtype
    np.save(path, array.astype(plain))
