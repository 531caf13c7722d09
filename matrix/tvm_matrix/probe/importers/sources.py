"""Puts a case's Python into its folder, and loads it."""

from __future__ import annotations

import base64
import importlib
import os
import sys
from pathlib import Path
from types import CodeType, ModuleType

from ..stages import NoVerdict


def write_importable(files: dict[str, str]) -> None:
    """Writes files, which come in base64, into the cell's folder, and lets Python import from there."""
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(base64.b64decode(data))
    sys.path.insert(0, os.getcwd())
    importlib.invalidate_caches()


def _new_module(module_name: str, file_name: str, text: str) -> tuple[ModuleType, CodeType]:
    # TVMScript reads a function's source, so it must be a real file of a registered module.
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = path = os.path.abspath(file_name)
    Path(path).write_text(text, "utf-8")
    try:
        return module, compile(text, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise NoVerdict(
            f"{file_name} is not valid in this build's Python {sys.version.split()[0]}: {error}"
        ) from None


def load_source(name: str, text: str) -> ModuleType:
    module, code = _new_module("tvm_matrix_case", name, text)
    exec(code, vars(module))
    return module


def main_module(name: str, text: str) -> tuple[ModuleType, CodeType]:
    """Writes a script, and returns the empty `__main__` in which it is to run, and its code."""
    sys.argv = [os.path.abspath(name)]
    return _new_module("__main__", name, text)


def run_module(module: ModuleType, code: CodeType) -> None:
    """A script may end by leaving with the status 0."""
    try:
        exec(code, vars(module))
    except SystemExit as leaving:
        if leaving.code:
            raise
