"""Each kind of program has a module here that imports it into TVM."""

from __future__ import annotations

from typing import Any, Callable

from ..protocol import Job
from ..stages import Stages
from . import onnx_model, project_test, python_source, saved_file, script, torch_module
from .loaded import Loaded

# Each function takes its kind of program into TVM.
IMPORTERS: dict[str, Callable[[Job, dict[str, Any], Stages], Loaded]] = {
    "onnx": onnx_model.load,
    "python": python_source.load,
    "torch": torch_module.load,
    "script": script.load,
    "saved": saved_file.load,
    "pytest": project_test.load,
}
# These pay, before forking, what the first use of an importer would cost each cell.
WARM_UPS = {"python": python_source.warm_up, "torch": torch_module.warm_up, "pytest": project_test.warm_up}
