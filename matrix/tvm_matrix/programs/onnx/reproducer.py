"""This module writes a script that shows a failure with nothing but TVM, onnx and numpy."""

import base64
import io
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import jinja2
import numpy as np
from numpy.typing import NDArray

from tvm_matrix.judge.numeric import Tolerance
from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.model import HOST_TARGET, TARGET_INFO, Draw, Lane, Noise, OnnxProgram, Tensor, Value
from tvm_matrix.onnx_tools.onnx_models import TEXT_SUFFIXES
from tvm_matrix.onnx_tools.onnx_weights import size_of
from tvm_matrix.programs.onnx.saving import as_text
from tvm_matrix.programs.probe_excerpts import excerpt
from tvm_matrix.programs.subject import Subject
from tvm_matrix.values import to_array

MODEL_COPY = "model.onnx"
_TEMPLATE = Path(__file__).with_name("reproducer.py.jinja")
_MAX_WRITTEN_OUT = 256
_MAX_EMBEDDED_BYTES = 2**16
_LINE = 100
# Past this nobody reads the lines, and Python is slow to join them.
_MAX_WRAPPED = 100_000
# The arrays that one output may match, each with the mask of its undefined places.
Readings: TypeAlias = list[tuple[NDArray[Any], NDArray[Any] | None]]


def _name(lane: Lane) -> str:
    target = "" if lane.target == HOST_TARGET else f"_{lane.target}"
    return f"reproduce_{lane.frontend}{target}.py".replace("-", "_")


class Reproducer(NamedTuple):
    name: str
    text: str
    # The same for a probe to run, which cannot see the user's files.
    for_probe: str
    # Arrays too large for the script, as an .npz file of the script's name.
    data: bytes | None
    # The model is too large for the script, and in no file that it could read later. It goes in MODEL_COPY.
    needs_copy: bool


def reproduce(subject: Subject, lane: Lane, seen: str, cuda_arch: str) -> Reproducer:
    """`seen` says what the script is known to do."""
    unreadable = subject.temporary or subject.path.suffix.lower() in TEXT_SUFFIXES
    needs_copy = unreadable and subject.case.program.stored_weights is not None
    arrays: list[bytes] = []
    text = _render(
        subject, lane, seen, cuda_arch, MODEL_COPY if needs_copy else str(subject.path.absolute()), arrays
    )
    stream = io.BytesIO()
    np.savez(stream, *(np.frombuffer(data, np.uint8) for data in arrays))
    for_probe = _render(subject, lane, seen, cuda_arch, None, None)
    return Reproducer(_name(lane), text, for_probe, stream.getvalue() if arrays else None, needs_copy)


def _render(
    subject: Subject, lane: Lane, seen: str, cuda_arch: str, model_file: str | None, apart: list[bytes] | None
) -> str:
    """Large arrays go to `apart`, if it is given."""
    assert subject.specimen
    assert isinstance(subject.case.program, OnnxProgram)
    model, inputs = subject.specimen
    expectation, large = subject.case.expectation, subject.case.program.weights is not None
    allowed = tolerances(expectation, expectation.noise)
    outputs = _accepted(expectation.draws[0]) if expectation.draws else []
    expected = [array for _, readings in outputs for array, _ in readings]
    # What the simulator showed is for a card to confirm.
    real_target = TARGET_INFO[lane.target].simulates or lane.target
    frontend, target = f"frontends/{lane.frontend}.py", f"targets/{real_target}.py"
    wanted = [(target, "make_target"), (target, "make_device")]
    wanted += [(frontend, name) for name in ("import_onnx", "compile_module", "run")]
    wanted += [] if subject.case.info.invalid else [("arrays.py", "read_output")]
    imports, definitions = excerpt(wanted)
    imports |= {"import numpy as np", "import onnx", f"import tvm.{lane.frontend}"}
    if any(array.dtype.isbuiltin == 2 for array in (*inputs.values(), *expected)):
        imports.add("import ml_dtypes  # installed with onnx")
    literals = {
        ascii(entry.name): _input_literal(inputs[entry.name], apart) for entry in subject.case.program.inputs
    }
    wanted_literals = [_readings_literal(readings, apart) for _, readings in outputs]
    embedded = None if large and model_file else _bytes_literal(model.SerializeToString(), "")
    if "base64." in "".join([embedded or "", *literals.values(), *wanted_literals]):
        imports.add("import base64")
    imports |= {"import ctypes"} if expectation.draws else set()
    imports |= {"from pathlib import Path"} if apart or not embedded else set()
    imports |= {"import os"} if large and embedded and lane.frontend != "relay" else set()
    template: jinja2.Template = jinja2.Template(
        _TEMPLATE.read_text(encoding="utf-8"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(
        lane=lane,
        name=_name(lane),
        comments=[re.sub(r"[^ -~]", "?", text) for text in (seen, "", *(as_text(model) or "").splitlines())],
        model=embedded,
        large=large,
        model_file=ascii(model_file),
        external=large and not subject.temporary and subject.path.stat().st_size < size_of(model),
        static=subject.static,
        lowers_opset=bool(subject.case.program.least_opset),
        has_data=bool(apart),
        inputs=literals,
        expected=wanted_literals if expectation.draws else None,
        allowed=[
            _allowance(allowed(number, readings[0][0] if readings else np.zeros(0)))
            for number, readings in outputs
        ],
        invalid=subject.case.info.invalid,
        architecture=cuda_arch if TARGET_INFO[lane.target].compiles_cuda else "",
        imports=sorted(imports, key=lambda statement: statement.split()[1]),
        definitions=definitions,
    )


def _accepted(draw: Draw) -> list[tuple[int, Readings]]:
    """Pairs each returned array's output number with its readings. With no readings, anything is right."""
    found: list[tuple[int, Readings]] = []
    for number, first in enumerate(draw.outputs):
        every = [
            (one.outputs[number], {p.output: p.mask for p in one.undefined}) for one in (draw, *draw.others)
        ]
        if any(number in masks and masks[number] is None for _, masks in every):
            found.append((number, []))
            continue
        columns = [
            [(array, to_array(mask) if (mask := masks.get(number)) else None) for array in _flat(value)]
            for value, masks in every
            if len(_flat(value)) == len(_flat(first))
        ]
        found += [(number, list(readings)) for readings in zip(*columns, strict=True)]
    return found


def _readings_literal(readings: Readings, apart: list[bytes] | None) -> str:
    pairs = (
        f"({_array_literal(array, apart)}, {None if mask is None else _array_literal(mask, apart)})"
        for array, mask in readings
    )
    return f"[{', '.join(pairs)}]"


def _allowance(tolerance: Tolerance) -> str:
    noise = tolerance.noise or Noise()
    return ", ".join(f"{limit:.4g}" for limit in (tolerance.rtol, tolerance.atol, noise.largest, noise.mean))


def _flat(value: Value) -> list[NDArray[Any]]:
    if isinstance(value, Tensor):
        return [to_array(value)]
    return [array for item in value or () for array in _flat(item)]


def _input_literal(array: NDArray[Any], apart: list[bytes] | None) -> str:
    if array.dtype.name == "bfloat16":
        return f"{_array_literal(array.view('uint16'), apart)}.view(BFloat16)"
    return _array_literal(array, apart)


def _array_literal(array: NDArray[Any], apart: list[bytes] | None) -> str:
    dtype = f"ml_dtypes.{array.dtype.name}" if array.dtype.isbuiltin == 2 else f'"{array.dtype.name}"'
    if array.dtype.kind == "O":
        return f"np.array({array.tolist()!a}, object)"
    if 0 < array.size <= _MAX_WRITTEN_OUT and array.dtype.kind in "fiub" and array.dtype.isbuiltin != 2:
        values = ", ".join(str(item) for item in array.flat).replace("nan", "np.nan").replace("inf", "np.inf")
        return f"np.array([{values}], {dtype}).reshape({array.shape})"
    if apart is not None and array.nbytes > _MAX_EMBEDDED_BYTES:
        apart.append(array.tobytes())
        return f'data["arr_{len(apart) - 1}"].view({dtype}).reshape({array.shape})'
    return f"np.frombuffer({_bytes_literal(array.tobytes(), '    ')}, {dtype}).reshape({array.shape}).copy()"


def _bytes_literal(data: bytes, indent: str) -> str:
    text = base64.b64encode(data).decode()
    width = _LINE if len(text) <= _MAX_WRAPPED else len(text)
    lines = "".join(f'{indent}    "{text[at : at + width]}"\n' for at in range(0, len(text) or 1, width))
    return f"base64.b64decode(\n{lines}{indent})"
