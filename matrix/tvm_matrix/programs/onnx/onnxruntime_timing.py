"""This module times onnxruntime on a case's model. It can crash, so call this through `Isolated`."""

import base64
import runpy
from functools import cache
from typing import Any

import onnxruntime

from tvm_matrix.files import PACKAGE
from tvm_matrix.model import Metrics, OnnxProgram
from tvm_matrix.onnx_tools.runtimes import WEIGHTS_FOLDER, OracleRefused
from tvm_matrix.store import weights
from tvm_matrix.values import from_value


def time_onnxruntime(program: OnnxProgram, threads: int) -> tuple[str, Metrics]:
    """Times one round of onnxruntime, with its rewriting switched on, as its users have it."""
    stopwatch, options = _stopwatch(), onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    if program.weights:
        options.add_session_config_entry(WEIGHTS_FOLDER, str(weights.folder()))
    inputs = {entry.name: from_value(entry.value) for entry in program.inputs}
    memory, model = stopwatch["MemoryGauge"](), base64.b64decode(program.model)
    clock, started = "cpu" if threads == 1 else "wall", stopwatch["cpu_seconds"]()
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        compile_s = stopwatch["cpu_seconds"]() - started
        session.run(None, inputs)
        latency = stopwatch["latency_ms"](lambda: session.run(None, inputs), clock)
    except Exception as error:
        raise OracleRefused(f"onnxruntime refuses it: {str(error).strip()}") from error
    metrics = Metrics(latency_ms=latency, compile_s=compile_s, peak_mib=memory.peak_mib())
    return f"onnxruntime {onnxruntime.__version__}", metrics


@cache
def _stopwatch() -> dict[str, Any]:
    """Loads the very code that times TVM. The host imports nothing of the probe, so it runs the file."""
    return runpy.run_path(str(PACKAGE / "probe" / "stopwatch.py"))
