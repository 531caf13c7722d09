"""Turns a case folder into cases: the program, its inputs, and the oracle's outputs."""

import ast
import contextlib
import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.files import digest
from tvm_matrix.model import (
    FRONTENDS,
    IMPORTERS,
    Case,
    CaseInfo,
    Expectation,
    Frontend,
    Input,
    Program,
    Symptom,
    Tuning,
    Value,
)
from tvm_matrix.onnx_tools import onnx_models, tensor_checks
from tvm_matrix.onnx_tools.dimensions import resolve_dims
from tvm_matrix.onnx_tools.graphs import Specimen
from tvm_matrix.onnx_tools.noise import measure_noise
from tvm_matrix.onnx_tools.oracle import answered, consult
from tvm_matrix.suites.case_file import CASE_FILE, CaseFile, InputTable
from tvm_matrix.suites.input_tables import make_input
from tvm_matrix.suites.listing import inputs_listing, model_listing, shortened
from tvm_matrix.suites.pretrained import fetch_model
from tvm_matrix.typed_toml import read_table, read_text
from tvm_matrix.values import to_value

_MODEL_FILES = IMPORTERS["onnx"].files
_PROGRAM_FILES = [name for importer in IMPORTERS.values() for name in importer.files]
_TORCH_ROUTES: dict[Any, Frontend] = {"script": "relay", "fx": "relax", "export": "relax"}


def freeze_folder(folder: Path, case_id: str) -> list[Case]:
    files = {path.name.lower(): path for path in folder.iterdir()}
    table = read_table(files[CASE_FILE], CaseFile)
    try:
        return _freeze(folder, files, table, case_id)
    except BadInput as error:
        if str(error).startswith(str(folder)):
            raise
        raise BadInput(f"{files[CASE_FILE]}: {error}") from error


def _freeze(folder: Path, files: dict[str, Path], table: CaseFile, case_id: str) -> list[Case]:
    present = [name for name in _PROGRAM_FILES if name in files] + ["[download]"] * bool(table.download)
    if not present:
        others = [name for name in files if name not in (CASE_FILE, "expected.py")]
        hint = suggest(others[0] if others else "", _PROGRAM_FILES)
        raise BadInput(f"no program file beside it{f', only {others[0]}' if others else ''}. {hint}")
    if len(present) > 1 and present != ["relay.py", "relax.py"]:
        raise BadInput(f"a case has one program, and this one has {' and '.join(present)}")
    if table.download or present[0] in _MODEL_FILES:
        path = fetch_model(table.download) if table.download else files[present[0]]
        model = _build_model(path) if path.suffix == ".py" else onnx_models.load_model(path)
        inputs = model_inputs(model, table, folder)
        if table.static:
            onnx_models.declare_shapes(model, inputs)
        if table.expect == "match":
            tensor_checks.check_inputs(model, inputs)
            tensor_checks.check_foreseen_outputs(model, inputs)
        expected = _expected_by_numpy(files, table, inputs) if "expected.py" in files else None
        return [onnx_case(case_id, table, model, inputs, expected)]
    if table.tune or table.dims or table.static:
        raise BadInput("[tune], [dims] and static are only for ONNX models")
    if present == ["script.py"]:
        return [script_case(case_id, table, read_source(files["script.py"]))]
    inputs = {name: make_input(name, entry, folder) for name, entry in table.inputs.items()}
    frozen = tuple(Input(name=name, value=to_value(array)) for name, array in inputs.items())
    if present == ["module.py"]:
        source = read_source(files["module.py"], "build")
        return [
            _case(
                f"{case_id}+{route}",
                table,
                Program(kind="torch", inputs=frozen, sources={frontend: source}, route=route),
                inputs=inputs,
            )
            for route, frontend in _TORCH_ROUTES.items()
            if frontend in (table.frontends or FRONTENDS)
        ]
    sources = {name: read_source(files[f"{name}.py"], "build") for name in FRONTENDS if f"{name}.py" in files}
    program = Program(kind="python", inputs=frozen, sources=sources)
    return [_case(case_id, table, program, _expected_by_numpy(files, table, inputs), inputs)]


def model_inputs(model: onnx.ModelProto, table: CaseFile, folder: Path) -> dict[str, Any]:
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
    """A case for a model. Unless it is invalid or `expected` is given, the oracle gives the outputs."""
    case = model_case(case_id, table, model, inputs, expected)
    if expected is not None or table.expect != "match":
        return case
    answer = consult(Specimen(model, dict(inputs)))
    if answer.status != "valid" and not answer.is_open:
        raise BadInput(answer.reason)
    noise = measure_noise(model, [inputs], table.rtol) if table.follows_noise and answer.has_noise else [None]
    return answered(case, [answer], noise)


def model_case(
    case_id: str,
    table: CaseFile,
    model: onnx.ModelProto,
    inputs: Mapping[str, Any],
    expected: tuple[Value, ...] | None = None,
) -> Case:
    """A case for a model, for which the oracle is not asked."""
    tuning = Tuning(**table.tune.model_dump()) if table.tune else None
    case = _case(case_id, table, onnx_models.program_of(model, inputs, tuning), expected)
    operators = onnx_models.operators(model) if table.operators is None else table.operators
    listing = {"onnx": model_listing(model), "inputs": inputs_listing(inputs)}
    return case.model_copy(
        update={
            "info": case.info.model_copy(update={"operators": operators, "listing": listing}),
            "expectation": case.expectation.model_copy(update={"nodes": onnx_models.describe_nodes(model)}),
        }
    )


def script_case(case_id: str, table: CaseFile, source: str) -> Case:
    if not table.frontends:
        raise BadInput('say which IR the script uses, with frontends = ["relay"] or ["relax"]')
    return _case(case_id, table, Program(kind="script", sources=dict.fromkeys(table.frontends, source)))


def _case(
    case_id: str,
    table: CaseFile,
    program: Program,
    outputs: tuple[Value, ...] | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> Case:
    possible = ("relay",) if program.tuning else tuple(program.sources) or FRONTENDS
    frontends = tuple(
        name for name in FRONTENDS if name in possible and name in (table.frontends or FRONTENDS)
    )
    if not frontends:
        raise BadInput(f"frontends leaves nothing to run: the program is for {' and '.join(possible)}")
    info = CaseInfo(
        id=case_id,
        suite=case_id.partition("/")[0],
        report=table.report,
        title=table.title,
        tags=table.tags,
        operators=table.operators or (),
        frontends=frontends,
        kind=program.kind,
        invalid=table.expect == "reject",
        symptom=Symptom(**table.symptom.model_dump()) if table.symptom else None,
        digest=digest(program.model_dump_json(exclude_defaults=True).encode()),
        listing={"inputs": inputs_listing(inputs or {})}
        | {frontend: shortened(source) for frontend, source in program.sources.items()},
    )
    facts = table.facts.by_frontend() if table.facts else {}
    expectation = Expectation(
        outputs=outputs,
        rtol=table.rtol,
        atol=table.atol,
        reason=table.reason,
        facts=facts,
        scaled=table.follows_noise and not info.invalid and program.kind != "script",
    )
    return Case(info=info, expectation=expectation, program=program, timeout=table.timeout)


def read_source(path: Path, function: str | None = None) -> str:
    """Python that runs inside the builds. It is checked here, and not run."""
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput(f"{path}: not valid Python: {error}") from error
    if function and not any(
        getattr(node, "name", getattr(node, "id", None)) == function for node in ast.walk(tree)
    ):
        raise BadInput(f"{path}: it must define {function}()")
    return source


def _expected_by_numpy(
    files: dict[str, Path], table: CaseFile, inputs: dict[str, Any]
) -> tuple[Value, ...] | None:
    if table.expect == "reject":
        return None
    if "expected.py" not in files:
        raise BadInput('a Python program needs an expected.py beside it, or expect = "reject"')
    outputs = _call(files["expected.py"], "expected", *(array.copy() for array in inputs.values()))
    if outputs is None:
        raise BadInput(f"{files['expected.py']}: expected() returned nothing")
    tensor_checks.check_output_arrays(outputs)
    return tuple(to_value(output) for output in (outputs if isinstance(outputs, tuple | list) else [outputs]))


def _build_model(path: Path) -> onnx.ModelProto:
    model = _call(path, "build")
    if not isinstance(model, onnx.ModelProto):
        raise BadInput(f"{path}: build() must return an onnx.ModelProto, not {type(model).__name__}")
    return model


def _call(path: Path, function: str, *args: Any) -> Any:
    read_source(path, function)
    # Expected outputs never come from TVM, even where the host's Python has it.
    sys.modules["tvm"] = None  # type: ignore[assignment]
    try:
        with np.errstate(all="ignore"), _own_imports():
            return runpy.run_path(str(path))[function](*args)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        cause = (
            "it runs on the host, and cannot import TVM"
            if getattr(error, "name", "") == "tvm"
            else repr(error)
        )
        raise BadInput(f"{path}{f', line {lines[-1]}' if lines else ''}: {cause}") from error


@contextlib.contextmanager
def _own_imports() -> Iterator[None]:
    """The next case may import another file under the same name, and must not get this case's."""
    places, modules, folder = list(sys.path), set(sys.modules), os.getcwd()
    # Python trusts a compiled file after an edit of the same length within the same second.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        added = tuple(os.path.join(os.path.abspath(place), "") for place in sys.path if place not in places)
        for name in sys.modules.keys() - modules:
            file = os.path.abspath(getattr(sys.modules[name], "__dict__", {}).get("__file__") or os.sep)
            if file.startswith(added) and not file.startswith((sys.prefix, sys.base_prefix)):
                del sys.modules[name]
        sys.path[:] = places
        os.chdir(folder)
