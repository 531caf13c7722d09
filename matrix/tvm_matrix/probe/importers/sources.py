"""Puts a case's Python into its folder, and loads it."""

from __future__ import annotations

import os
import sys
from types import CodeType, ModuleType

from ..stages import NoVerdict


def _write_source(name: str, text: str) -> str:
    path = os.path.abspath(name)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    try:
        compile(text, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise NoVerdict(
            f"{name} is not valid in this build's Python {sys.version.split()[0]}: {error}"
        ) from None
    return path


def load_source(name: str, text: str) -> ModuleType:
    # TVMScript reads a function's source, so it must be a real file of a registered module.
    module = sys.modules["tvm_matrix_case"] = ModuleType("tvm_matrix_case")
    module.__file__ = _write_source(name, text)
    exec(compile(text, module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def main_module(name: str, text: str) -> ModuleType:
    """Writes a script, and returns the empty `__main__` in which it is to run."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = _write_source(name, text)
    sys.argv = [module.__file__]
    return module


def run_module(module: ModuleType, code: CodeType) -> None:
    """A script may end by leaving with the status 0."""
    try:
        exec(code, vars(module))
    except SystemExit as leaving:
        if leaving.code:
            raise
