"""Puts a case's Python into its folder, and loads it."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from ..stages import NoVerdict


def write_source(name: str, text: str) -> str:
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
    module.__file__ = write_source(name, text)
    exec(compile(text, module.__file__, "exec", dont_inherit=True), vars(module))
    return module
