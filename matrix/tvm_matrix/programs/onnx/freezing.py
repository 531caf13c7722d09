"""This module makes the case of an ONNX model: its program, its inputs and the oracle's outputs."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import Case, OnnxProgram, Tuning, Value
from tvm_matrix.onnx_tools import onnx_models, tensor_checks
from tvm_matrix.onnx_tools.dimensions import resolve_dims
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.noise import measure_noise
from tvm_matrix.onnx_tools.onnx_weights import weights_of
from tvm_matrix.onnx_tools.oracle import answered, consult
from tvm_matrix.programs.case_file import CaseFile, InputTable
from tvm_matrix.programs.case_folder import CaseFolder, call_on_host
from tvm_matrix.programs.cases import make_case
from tvm_matrix.programs.input_tables import make_input
from tvm_matrix.programs.onnx.listing import model_listing
from tvm_matrix.programs.onnx.pretrained import fetch_model

FILES = ("model.onnxtxt", "model.onnx", "model.py")


def outline(folder: CaseFolder) -> list[Case]:
    """Where a model runs depends on its case.toml alone, so an empty one takes its place."""
    return [model_case(folder.id, folder.table, onnx.ModelProto(), {})]


def freeze(folder: CaseFolder) -> list[Case]:
    table, files = folder.table, folder.files
    path = fetch_model(table.download) if table.download else next(files[n] for n in FILES if n in files)
    model = call_on_host(path, "build") if path.suffix == ".py" else onnx_models.load_model(path)
    if not isinstance(model, onnx.ModelProto):
        raise BadInput(f"{path}: build() must return an onnx.ModelProto, not {type(model).__name__}")
    inputs = _model_inputs(model, table, folder.path)
    if table.static:
        onnx_models.declare_shapes(model, inputs)
    if table.expect == "match":
        tensor_checks.check_inputs(model, inputs)
        tensor_checks.check_foreseen_outputs(model, inputs)
    return [onnx_case(folder.id, table, model, inputs, folder.expected(inputs))]


def _model_inputs(model: onnx.ModelProto, table: CaseFile, folder: Path) -> dict[str, Any]:
    fed = {value.name: value for value in onnx_models.fed_inputs(model)}
    for kind, written, known in (
        ("input", table.inputs, fed),
        ("dimension", table.dims, onnx_models.symbolic_dims(model)),
    ):
        for name in written:
            if name not in known:
                raise BadInput(f"the model has no {kind} '{name}'. {suggest(name, known)}")
    dims = resolve_dims(onnx_models.symbolic_dims(model), table.dims, onnx_models.DEFAULT_DIM)
    return {
        name: make_input(
            name,
            table.inputs.get(name, InputTable()),
            folder,
            onnx_models.declared_dtype(value),
            onnx_models.declared_shape(value, dims),
        )
        for name, value in fed.items()
    }


def onnx_case(
    case_id: str,
    table: CaseFile,
    model: onnx.ModelProto,
    inputs: Mapping[str, Any],
    expected: tuple[Value, ...] | None = None,
) -> Case:
    """Makes a model's case. Unless it is invalid or `expected` is given, the oracle gives the outputs."""
    case = model_case(case_id, table, model, inputs, expected)
    if expected is not None or table.expect != "match":
        return case
    answer = consult(Specimen(model, dict(inputs)))
    if answer.status != "valid" and not answer.is_open:
        raise BadInput(answer.reason)
    noise = measure_noise(model, [inputs], table.rtol) if table.follows_noise and answer.has_noise else []
    return answered(case, [answer], noise)


def model_case(
    case_id: str,
    table: CaseFile,
    model: onnx.ModelProto,
    inputs: Mapping[str, Any],
    expected: tuple[Value, ...] | None = None,
) -> Case:
    """Returns a case for a model, for which the oracle is not asked."""
    program = OnnxProgram(
        kind="onnx",
        model=base64.b64encode(model.SerializeToString(deterministic=True)).decode(),
        opsets={("" if one.domain == "ai.onnx" else one.domain): one.version for one in model.opset_import},
        inputs=onnx_models.frozen_inputs(model, inputs),
        tuning=Tuning(**table.tune.model_dump()) if table.tune else None,
        weights=weights_of(model),
    )
    case = make_case(case_id, table, program, expected, inputs)
    return case.expecting(nodes=onnx_models.describe_nodes(model)).with_info(
        operators=onnx_models.operators(model) if table.operators is None else table.operators,
        listing={"onnx": model_listing(model)} | case.info.listing,
    )
