"""Turns a script or a PyTorch module into cases."""

import ast
import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tvm_matrix.errors import BadInput
from tvm_matrix.files import digest
from tvm_matrix.model import FRONTENDS, GIVEN_PACKAGES, Case, Frontend, Input, Route, Script
from tvm_matrix.suites.case_file import CASE_FILE, CaseFile
from tvm_matrix.suites.freeze import read_source, script_case
from tvm_matrix.suites.input_tables import make_input
from tvm_matrix.triage.subject.forms import case_name
from tvm_matrix.triage.subject.loading import Subject
from tvm_matrix.triage.subject.script_source import files_beside, imported_modules, with_helpers, words_of_tvm
from tvm_matrix.triage.subject.supplied_inputs import read_arrays
from tvm_matrix.typed_toml import read_table
from tvm_matrix.values import to_value

# A script may compile many programs, where a case compiles one.
_SECONDS = 180
ROUTES: dict[Route, Frontend] = {"script": "relay", "fx": "relax", "export": "relax"}


def load_script(
    path: Path,
    chosen: Sequence[Frontend],
    packages: Sequence[str] = (),
    folder: Path | None = None,
    whole_folder: bool = False,
) -> Subject:
    """`folder` holds the files that go with it. One that only makes a model is run without TVM."""
    source = read_source(path)
    tree = with_helpers(ast.parse(source), folder or path.parent)
    words = words_of_tvm(tree)
    if not words and imported_modules(tree).isdisjoint(("onnx", "torch")):
        raise BadInput(f"{path}: the script does not import tvm, nor onnx or torch to make a model")
    used = [name for name in FRONTENDS if name in words]
    frontends = [name for name in used or FRONTENDS if name in chosen]
    if not frontends:
        raise BadInput(f"{path}: the script uses {used[0].title()}, which --frontend leaves out")
    notes = []
    if len(used) == 2:
        notes.append("The script uses both Relay and Relax, so the whole of it runs under each.")
    script = _script(path, tree, packages, folder or path.parent, whole_folder)
    script = script.model_copy(update={"lift": True, "stand_in": not words})
    table = CaseFile(title=path.name, frontends=tuple(frontends), timeout=_SECONDS)
    case = with_program(script_case(f"try/{case_name(path)}", table, source), script=script)
    return Subject(path, case, table, tuple(notes))


def load_module(
    path: Path, chosen: Sequence[Frontend], packages: Sequence[str], inputs: Path | None
) -> list[Subject]:
    """A module.py, once for each way into TVM."""
    beside = path.with_name(CASE_FILE)
    table = read_table(beside, CaseFile) if beside.is_file() else CaseFile(title=path.name)
    if inputs:
        arrays = read_arrays(inputs)
    else:
        arrays = {name: make_input(name, entry, path.parent) for name, entry in table.inputs.items()}
    if not arrays:
        raise BadInput(f"{path}: a PyTorch module declares no inputs. Give them, in order, with --inputs.")
    source = read_source(path)
    script = _script(path, with_helpers(ast.parse(source), path.parent), packages, path.parent, False)
    fed = [Input(name=name, value=to_value(array)) for name, array in arrays.items()]
    routes = [route for route, frontend in ROUTES.items() if frontend in chosen]
    return [torch_subject(path, table, source, script, route, fed) for route in routes]


def torch_subject(
    path: Path, table: CaseFile, source: str, script: Script, route: Route, inputs: Sequence[Input]
) -> Subject:
    table = table.model_copy(update={"frontends": (ROUTES[route],), "timeout": table.timeout or _SECONDS})
    case = script_case(f"try/{case_name(path)}", table, source)
    case = with_program(case, kind="torch", script=script, route=route, inputs=tuple(inputs))
    expectation = case.expectation.model_copy(update={"scaled": table.follows_noise})
    return Subject(path, case.model_copy(update={"expectation": expectation}).with_info(kind="torch"), table)


def with_program(case: Case, **fields: Any) -> Case:
    program = case.program.model_copy(update=fields)
    key = digest(program.model_dump_json(exclude_defaults=True).encode())
    return case.model_copy(update={"program": program}).with_info(digest=key)


def source_of(case: Case) -> str:
    return next(iter(case.program.sources.values()))


def _script(path: Path, tree: ast.Module, packages: Sequence[str], folder: Path, everything: bool) -> Script:
    torch = ["torch"] * (not imported_modules(tree).isdisjoint(("torch", "torchvision")))
    try:
        beside = files_beside(path, tree, folder, everything)
        files = {name: base64.b64encode(file.read_bytes()).decode() for name, file in beside.items()}
    except OSError as error:
        raise BadInput(f"{error.filename}, which goes with {path.name}: {error.strerror}") from error
    # Under the name of a package that it imports, it would import itself.
    name = "script.py" if path.stem in imported_modules(tree) else f"{path.stem}.py"
    return Script(name=name, files=files, packages=tuple(sorted({*GIVEN_PACKAGES, *torch, *packages})))
