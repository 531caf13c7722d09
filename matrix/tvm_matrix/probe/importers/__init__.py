"""The table of importers: one module for each kind of program."""

from __future__ import annotations

from typing import Any

from ..protocol import Job
from ..stages import Stages
from ..typing37 import Protocol
from . import onnx_model, python_source, saved_file, script, torch_module
from .loaded import Loaded


class Importer(Protocol):
    def warm_up(self) -> None:
        """Pay, before forking, what its first use would cost each cell."""

    def load(self, job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
        """Take the program into TVM."""


IMPORTERS: dict[str, Importer] = {
    "onnx": onnx_model,
    "python": python_source,
    "torch": torch_module,
    "script": script,
    "saved": saved_file,
}
