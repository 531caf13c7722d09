"""This module runs onnxruntime and onnx's reference evaluator. They can crash, so call it in `Isolated`."""

import contextlib
import re
import resource
import warnings
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import psutil

from tvm_matrix.errors import BadInput
from tvm_matrix.onnx_tools import onnx_weights
from tvm_matrix.onnx_tools.graphs import default_opset
from tvm_matrix.onnx_tools.tensor_checks import check_output_arrays
from tvm_matrix.store import weights

WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_FOLDED_WEIGHTS_FILE = "session.optimized_model_external_initializers_file_name"
_WORKING_BYTES = 4 * 2**30
_NO_MEMORY = re.compile(
    "bad_alloc|Failed to allocate|out of memory|Cannot allocate memory|bad_array_new_length"
)
_BEYOND_ONNXRUNTIME = re.compile(
    r"NOT_IMPLEMENTED|not a registered function/op|official(ly)? released|under development|[Nn]umpy_?.?type"
    r"|not (?:yet |currently |been )?(?:support|implement)|[Uu]nsupported|[Oo]nly support|supports only"
    r"|only .{1,80} (?:is |are )?supported|MLDataType|is not defined for|construct locale"
)
# onnxruntime lags behind onnx's IR version, whose steps since this one only added data types.
_KNOWN_IR_VERSION = 10
# Some kernels warn through the process's own logger, whatever a session's options say.
onnxruntime.set_default_logger_severity(4)


class OracleRefused(BadInput):
    """onnxruntime does not accept the model or its inputs."""


class OracleLacksMemory(OracleRefused):
    """onnxruntime ran out of memory, which says nothing of the model."""


def open_session(model: onnx.ModelProto, optimised: bool = False, folded_into: Path | None = None) -> Any:
    """Opens the model in onnxruntime, which writes a copy with its constants folded to `folded_into`."""
    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.log_severity_level = 4
    # One thread and no rewriting keep the outputs the same on every run.
    options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = levels.ORT_DISABLE_ALL
    # Both trade memory for the speed of many runs.
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.disable_prepacking", "1")
    if folded_into:
        # The basic level keeps to ONNX's own operators.
        options.graph_optimization_level = levels.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded_into)
    if onnx_weights.weights_of(model):
        options.add_session_config_entry(WEIGHTS_FOLDER, str(weights.folder()))
        options.add_session_config_entry(_FOLDED_WEIGHTS_FILE, "folded.data")
    if model.ir_version > _KNOWN_IR_VERSION:
        model = deepcopy(model)
        model.ir_version = _KNOWN_IR_VERSION
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def fold_constants(model: onnx.ModelProto, path: Path) -> bool:
    """Writes the model with its constants folded, and returns whether onnxruntime could."""
    with contextlib.suppress(Exception), bounded_memory(model):
        open_session(model, folded_into=path)
        return True
    return False


@contextlib.contextmanager
def bounded_memory(model: onnx.ModelProto) -> Iterator[None]:
    """A model of a few bytes can ask for all of the machine's memory."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    limit = psutil.Process().memory_info().data + _WORKING_BYTES + 4 * onnx_weights.size_of(model)
    with contextlib.suppress(ValueError, OverflowError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def run_onnxruntime(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> list[Any]:
    try:
        with bounded_memory(model):
            outputs = open_session(model).run(None, dict(inputs))
    except Exception as error:
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            message = f"onnxruntime needs more than {_WORKING_BYTES >> 30} GiB of working memory for it"
            raise OracleLacksMemory(message) from error
        raise OracleRefused(f"onnxruntime refuses it: {str(error).strip()}") from error
    check_output_arrays(outputs)
    return list(outputs)


def run_reference(model: onnx.ModelProto, inputs: Mapping[str, Any]) -> list[Any]:
    """Runs onnx's own evaluator, which raises all kinds of exceptions."""
    from onnx.reference import ReferenceEvaluator

    with bounded_memory(model), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        whole = deepcopy(model)
        onnx_weights.take_in(whole, weights.folder())
        outputs = ReferenceEvaluator(whole).run(None, dict(inputs))
    check_output_arrays(outputs)
    return list(outputs)


def is_beyond_onnxruntime(refusal: OracleRefused, model: onnx.ModelProto) -> bool:
    """Whether it only lacks a kernel, type or opset. For an old opset it lacks even the schemas."""
    return bool(_BEYOND_ONNXRUNTIME.search(str(refusal.__cause__))) or default_opset(model) in range(1, 7)
