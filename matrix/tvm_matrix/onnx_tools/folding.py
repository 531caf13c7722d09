"""Folds a model's constants with onnxruntime. Call it through `Isolated`."""

from pathlib import Path

import onnx
import onnxruntime

from tvm_matrix.onnx_tools import onnx_weights
from tvm_matrix.onnx_tools.runtimes import bounded_memory, open_session, session_options


def fold_constants(model: onnx.ModelProto, path: Path) -> bool:
    """Whether the folded model was written. The basic level keeps to ONNX's own operators."""
    options = session_options(model)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.disable_prepacking", "1")
    if onnx_weights.weights_of(model):
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", "folded.data"
        )
    try:
        with bounded_memory(model):
            open_session(model, options=options)
    except Exception:
        return False
    return True
