"""This module reads the files of a case's folder, and runs those that are for the host."""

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

from tvm_matrix.errors import BadInput
from tvm_matrix.model import Value
from tvm_matrix.onnx_tools import tensor_checks
from tvm_matrix.programs.case_file import CASE_FILE, CaseFile
from tvm_matrix.programs.input_tables import make_input
from tvm_matrix.typed_toml import read_table, read_text
from tvm_matrix.values import to_value

EXPECTED_FILE = "expected.py"


class CaseFolder:
    def __init__(self, path: Path, case_id: str) -> None:
        self.path, self.id = path, case_id
        # By their names in lower case.
        self.files = {file.name.lower(): file for file in path.iterdir()}
        self.table = read_table(self.files[CASE_FILE], CaseFile)

    def inputs(self) -> dict[str, Any]:
        """Makes the inputs of a program that declares none itself."""
        return {name: make_input(name, entry, self.path) for name, entry in self.table.inputs.items()}

    def expected(self, inputs: Mapping[str, Any]) -> tuple[Value, ...] | None:
        """Returns what expected.py gives, or None if there is none or the program is invalid."""
        if self.table.expect == "reject" or EXPECTED_FILE not in self.files:
            return None
        file = self.files[EXPECTED_FILE]
        outputs = call_on_host(file, "expected", *(array.copy() for array in inputs.values()))
        if outputs is None:
            raise BadInput(f"{file}: expected() returned nothing")
        tensor_checks.check_output_arrays(outputs)
        return tuple(map(to_value, outputs if isinstance(outputs, tuple | list) else [outputs]))


def read_source(path: Path, function: str | None = None) -> str:
    """Reads Python that will run inside the builds. It is checked here, and not run."""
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


def call_on_host(path: Path, function: str, *args: Any) -> Any:
    read_source(path, function)
    # Expected outputs never come from TVM, even where the host's Python has it.
    sys.modules["tvm"] = None  # type: ignore[assignment]
    try:
        with np.errstate(all="ignore"), _own_imports(path.parent):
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
def _own_imports(own: Path) -> Iterator[None]:
    """The next case may import another file under the same name, and must not get this case's."""
    places, modules, folder = list(sys.path), set(sys.modules), os.getcwd()
    # Python trusts a compiled file after an edit of the same length within the same second.
    sys.dont_write_bytecode = True
    # It comes last, so that a file such as `random.py` takes the place of no real module.
    sys.path.append(str(own.absolute()))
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
