"""A module.py builds a PyTorch module. It gives one case for each route into TVM."""

import ast
from collections.abc import Sequence
from pathlib import Path

from tvm_matrix.errors import BadInput
from tvm_matrix.model import FRONTENDS, Case, Frontend, Input, Route, Script, TorchProgram
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.programs.case_file import CASE_FILE, CaseFile
from tvm_matrix.programs.case_folder import CaseFolder, read_source
from tvm_matrix.programs.cases import as_inputs, make_case
from tvm_matrix.programs.input_tables import make_input
from tvm_matrix.programs.script import SECONDS, script_of
from tvm_matrix.programs.script_source import imported_from, imported_modules, with_helpers
from tvm_matrix.programs.subject import Brought, Subject
from tvm_matrix.programs.supplied_inputs import read_arrays
from tvm_matrix.typed_toml import read_table

_FRONTENDS: dict[Route, Frontend] = {"script": "relay", "fx": "relax", "export": "relax"}
_NAMES: dict[Route, str] = {"script": "TorchScript", "fx": "torch.fx", "export": "torch.export"}


def freeze(folder: CaseFolder) -> list[Case]:
    inputs, source = folder.inputs(), read_source(folder.files["module.py"], "build")
    beside = imported_from(folder.path, [source])
    programs = (
        TorchProgram(
            kind="torch", inputs=as_inputs(inputs), sources={frontend: source}, beside=beside, route=route
        )
        for route, frontend in _FRONTENDS.items()
        if frontend in (folder.table.frontends or FRONTENDS)
    )
    return [make_case(f"{folder.id}+{one.route}", folder.table, one, inputs=inputs) for one in programs]


def recognises(path: Path) -> bool:
    """A module.py builds a PyTorch module, and leaves TVM to us."""
    tree = ast.parse(read_source(path))
    builds = any(isinstance(node, ast.FunctionDef) and node.name == "build" for node in tree.body)
    imports = imported_modules(tree)
    return builds and "tvm" not in imports and any(name.startswith("torch") for name in imports)


def load(item: Brought, oracle: Isolated) -> list[Subject]:
    path, beside = item.path, item.path.with_name(CASE_FILE)
    table = read_table(beside, CaseFile) if beside.is_file() else CaseFile(title=path.name)
    if item.flags.inputs:
        arrays = read_arrays(item.flags.inputs)
    else:
        arrays = {name: make_input(name, entry, path.parent) for name, entry in table.inputs.items()}
    if not arrays:
        raise BadInput(f"{path}: a PyTorch module declares no inputs. Give them, in order, with --inputs.")
    tree = with_helpers(ast.parse(read_source(path)), path.parent)
    script = script_of(item._replace(folder=path.parent, packed=False), tree)
    return by_routes(item, table, script, as_inputs(arrays), list(_FRONTENDS))


def by_routes(
    item: Brought, table: CaseFile, script: Script, inputs: tuple[Input, ...], routes: Sequence[Route]
) -> list[Subject]:
    """Returns a subject for each of the routes whose frontend the user chose."""
    given = item.flags.tolerances
    limits = given | {"allow_noise": table.allow_noise and not given, "timeout": table.timeout or SECONDS}
    source, subjects = read_source(item.path), []
    for route in routes:
        if (frontend := _FRONTENDS[route]) in item.frontends:
            named = {"title": f"{item.title}, by {_NAMES[route]}", "frontends": (frontend,)}
            own = table.model_copy(update=limits | named)
            program = TorchProgram(
                kind="torch", inputs=inputs, sources={frontend: source}, route=route, script=script
            )
            subjects.append(Subject(item.path, make_case(f"{item.case_id}+{route}", own, program), own))
    return subjects
