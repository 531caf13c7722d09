"""A relay.py or relax.py builds a program in that IR, and an expected.py gives its outputs."""

from tvm_matrix.errors import BadInput
from tvm_matrix.model import FRONTENDS, Case, PythonProgram
from tvm_matrix.programs.case_folder import EXPECTED_FILE, CaseFolder, read_source
from tvm_matrix.programs.cases import as_inputs, make_case
from tvm_matrix.programs.script_source import imported_from

FILES = {f"{frontend}.py": frontend for frontend in FRONTENDS}


def outline(folder: CaseFolder) -> list[Case]:
    inputs, files = folder.inputs(), folder.files
    sources = {
        frontend: read_source(files[name], "build") for name, frontend in FILES.items() if name in files
    }
    if folder.table.expect == "match" and EXPECTED_FILE not in files:
        raise BadInput('a Python program needs an expected.py beside it, or expect = "reject"')
    beside = imported_from(folder.path, sources.values())
    program = PythonProgram(kind="python", inputs=as_inputs(inputs), sources=sources, beside=beside)
    return [make_case(folder.id, folder.table, program, inputs=inputs)]


def freeze(folder: CaseFolder) -> list[Case]:
    return [case.expecting(outputs=folder.expected(folder.inputs())) for case in outline(folder)]
