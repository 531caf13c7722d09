"""A script does everything itself. A report's script is watched, and takes the files beside it along."""

import ast
import base64
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from tvm_matrix.errors import BadInput
from tvm_matrix.model import FRONTENDS, GIVEN_PACKAGES, Case, Script, ScriptProgram
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.programs.case_file import CaseFile
from tvm_matrix.programs.case_folder import CaseFolder, read_source
from tvm_matrix.programs.cases import make_case, program_digest
from tvm_matrix.programs.script_source import (
    files_beside,
    imported_from,
    imported_modules,
    with_helpers,
    words_of_tvm,
)
from tvm_matrix.programs.subject import Brought, Subject

# A script may compile many programs, where a case compiles one.
SECONDS = 180


def freeze(folder: CaseFolder) -> list[Case]:
    source = read_source(folder.files["script.py"])
    return [
        rewritten(script_case(folder.id, folder.table, source), beside=imported_from(folder.path, [source]))
    ]


def script_case(case_id: str, table: CaseFile, source: str, script: Script | None = None) -> Case:
    if not table.frontends:
        raise BadInput('say which IR the script uses, with frontends = ["relay"] or ["relax"]')
    program = ScriptProgram(kind="script", sources=dict.fromkeys(table.frontends, source), script=script)
    return make_case(case_id, table, program)


def load(item: Brought, oracle: Isolated) -> list[Subject]:
    """A script that only makes a model is run without TVM."""
    path, source = item.path, read_source(item.path)
    tree = with_helpers(ast.parse(source), item.folder)
    words = words_of_tvm(tree)
    if not words and imported_modules(tree).isdisjoint(("onnx", "torch")):
        raise BadInput(f"{path}: the script does not import tvm, nor onnx or torch to make a model")
    used = [name for name in FRONTENDS if name in words]
    frontends = [name for name in used or FRONTENDS if name in item.frontends]
    if not frontends:
        raise BadInput(f"{path}: the script uses {used[0].title()}, which --frontend leaves out")
    both = "The script uses both Relay and Relax, so the whole of it runs under each."
    script = script_of(item, tree).model_copy(update={"lift": True, "without_tvm": not words})
    table = CaseFile(title=item.title, frontends=tuple(frontends), timeout=SECONDS)
    case = script_case(item.case_id, table, source, script)
    return [Subject(path, case, table, (both,) if len(used) == 2 else ())]


def script_of(item: Brought, tree: ast.Module) -> Script:
    """Gathers the files and packages that go with the code, whose `tree` includes that of its helpers."""
    path, imports = item.path, imported_modules(tree)
    torch = [] if imports.isdisjoint(("torch", "torchvision")) else ["torch"]
    try:
        beside = files_beside(path, tree, item.folder, item.packed)
        files = {name: base64.b64encode(file.read_bytes()).decode() for name, file in beside.items()}
    except OSError as error:
        raise BadInput(f"{error.filename}, which goes with {path.name}: {error.strerror}") from error
    # Under the name of a package that it imports, it would import itself.
    name = "script.py" if path.stem in imports else f"{path.stem}.py"
    packages = sorted({*GIVEN_PACKAGES, *torch, *item.flags.packages})
    return Script(name=name, files=files, packages=tuple(packages))


def check_package(text: str) -> None:
    try:
        named = not Requirement(text).url and not text.endswith((".whl", ".zip", ".tar.gz"))
    except InvalidRequirement:
        named = False
    if not named:
        raise BadInput(f"--with: '{text}' is not a package of the index, such as scipy or 'scipy<1.14'")


def save(subject: Subject, folder: Path) -> dict[str, object]:
    (folder / "script.py").write_bytes(subject.path.read_bytes())
    return {}


def source_of(case: Case) -> str:
    return case.program.source_for(case.program.frontends[0])


def watched_script(case: Case) -> Script | None:
    """Returns what goes with the case's program, if that is the script of a report."""
    return case.program.script if isinstance(case.program, ScriptProgram) else None


def rewritten(case: Case, **fields: object) -> Case:
    """Returns the script's case as if its program had had these fields from the start."""
    program = case.program.model_copy(update=fields)
    return case.model_copy(update={"program": program}).with_info(digest=program_digest(program))
