"""Runs a model on onnxruntime or onnx's reference evaluator. They can crash, so use an `Isolated` helper."""

import contextlib
import re
import resource
import warnings
from collections.abc import Iterator, Mapping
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


class OracleRefused(BadInput):
    """onnxruntime does not accept the model or its inputs."""


class OracleLacksMemory(OracleRefused):
    """That says nothing of the model."""


def session_options(model: onnx.ModelProto, optimised: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # One thread and no rewriting, so that the outputs are the same on every run.
    options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if onnx_weights.weights_of(model):
        options.add_session_config_entry(WEIGHTS_FOLDER, str(weights.folder()))
    return options


def open_session(model: onnx.ModelProto, optimised: bool = False, options: Any = None) -> Any:
    if options is None:
        options = session_options(model, optimised)
        # Both trade memory for the speed of many runs.
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.disable_prepacking", "1")
    if model.ir_version > _KNOWN_IR_VERSION:
        model = onnx.load_model_from_string(model.SerializeToString())
        model.ir_version = _KNOWN_IR_VERSION
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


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
        whole = onnx.load_model_from_string(model.SerializeToString())
        onnx_weights.take_in(whole, weights.folder())
        outputs = ReferenceEvaluator(whole).run(None, dict(inputs))
    check_output_arrays(outputs)
    return list(outputs)


def is_beyond_onnxruntime(refusal: OracleRefused, model: onnx.ModelProto) -> bool:
    """Whether it only lacks a kernel, type or opset. For an old opset it lacks even the schemas."""
    return bool(_BEYOND_ONNXRUNTIME.search(str(refusal.__cause__))) or default_opset(model) in range(1, 7)


def read_weight(tensor: onnx.TensorProto) -> Any:
    """Returns the array of a tensor whose data is in the store of weights."""
    holder = onnx.ModelProto(graph=onnx.GraphProto(initializer=[tensor]))
    onnx_weights.take_in(holder, weights.folder())
    return onnx.numpy_helper.to_array(holder.graph.initializer[0])
