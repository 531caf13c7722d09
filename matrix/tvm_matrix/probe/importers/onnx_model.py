"""Imports an ONNX model."""

from __future__ import annotations

import base64
import os
from typing import Any, cast

import onnx

from .. import remedies, weights
from ..protocol import Job, ModelProgram
from ..stages import OldPackage, Stages
from .loaded import Loaded
from .onnx_options import import_with


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    model = _parse_model(cast(ModelProgram, job["program"]))
    output_count = len(model.graph.output)
    stages.enter("import")
    option = job["program"].get("importer_option")
    if option:
        return import_with(str(option), job, model, inputs)._replace(output_count=output_count)
    return Loaded(remedies.import_onnx(job, model, inputs, stages), output_count)


def _parse_model(program: ModelProgram) -> Any:
    # Read from the request, because an old onnx may misread a newer model.
    opset, newest = program["opsets"].get("", 0), onnx.defs.onnx_opset_version()
    if (program["least_opset"] or opset) > newest:
        raise OldPackage(
            f"The case needs opset {opset}, and this build's onnx {onnx.__version__} ends at {newest}."
        )
    model = onnx.load_model_from_string(base64.b64decode(program["model"]))
    if program["weights"]:
        onnx.load_external_data_for_model(model, os.environ[weights.FOLDER_VARIABLE])
    # An old onnx's checker refuses a newer IR version on sight, which would be no fault of TVM.
    model.ir_version = min(model.ir_version, onnx.IR_VERSION)
    for entry in model.opset_import:
        if entry.domain in ("", "ai.onnx"):
            entry.version = min(entry.version, newest)
    return model
