"""Takes one case through import, tuning, compilation and a run."""

from __future__ import annotations

import base64
import importlib
import os
import runpy
import sys
import warnings
from types import ModuleType
from typing import Any

import onnx

from . import arrays, capture, casekit, cuda, exceptions, relax_adapter, relay_adapter, targets, tuning
from .stages import Absent, NoVerdict, Stages

# Each has available, load, pipeline, import_onnx, as_module, compile_module, library and run.
ADAPTERS: dict[str, Any] = {"relay": relay_adapter, "relax": relax_adapter}


def execute(request: dict[str, Any], stages: Stages) -> dict[str, Any]:
    try:
        result = _carry_out(request, stages)
    except NoVerdict as stop:
        return {"ending": stop.ending, "detail": capture.clip(str(stop)), "stage": None}
    except BaseException as error:
        result = {"ending": "raised", "raised": exceptions.describe(error)}
    return {**result, "seconds": stages.seconds()}


def warm_up(request: dict[str, Any]) -> None:
    """Pay the costs of a first compilation once, before forking."""
    if request["program"]["kind"] == "torch":
        importlib.import_module(".torch_import", __package__).warm_up()
    installation = request["installation"]
    # A child cannot use a GPU that its parent has touched.
    on_cuda = request["target"] == "cuda" and not installation["gpu"] and not installation["cuda_missing"]
    target = targets.make("cuda" if on_cuda else "cpu", request)
    adapter = ADAPTERS[request["frontend"]]
    adapter.load()
    value = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Add", ["x", "x"], ["s"]), onnx.helper.make_node("Relu", ["s"], ["y"])],
        "warm_up",
        [value("x", onnx.TensorProto.FLOAT, [11, 13])],
        [value("y", onnx.TensorProto.FLOAT, [11, 13])],
    )
    model = onnx.helper.make_model(graph, ir_version=3, opset_imports=[onnx.helper.make_opsetid("", 7)])
    inputs = {"x": arrays.ones((11, 13))}
    # Leaving this block makes Python forget which warnings it has shown, so each cell shows its own.
    with warnings.catch_warnings():
        compiled = adapter.compile_module(adapter.import_onnx(model, inputs), target)
        if not on_cuda:
            adapter.run(compiled, inputs, targets.device("cpu"))
    exceptions.warm_up()


def _carry_out(request: dict[str, Any], stages: Stages) -> dict[str, Any]:
    program, frontend = request["program"], request["frontend"]
    adapter = ADAPTERS[frontend]
    adapter.load()
    sys.modules["casekit"] = casekit
    if program["kind"] == "script":
        return _run_script(program["sources"][frontend], stages)
    target = targets.make(request["target"], request)
    inputs = {entry["name"]: arrays.decode(entry["value"]) for entry in program["inputs"]}
    result: dict[str, Any] = {"ending": "returned"}
    output_count = None

    if program["kind"] == "onnx":
        model = _parse_model(program)
        output_count = len(model.graph.output)
        stages.enter("import")
        module = adapter.import_onnx(model, inputs)
    elif program["kind"] == "torch":
        torch_import = importlib.import_module(".torch_import", __package__)
        prepared = torch_import.prepare(
            _load_source("module.py", program["sources"][frontend]), inputs, program["route"]
        )
        result["reference"] = arrays.encode_outputs(prepared.reference, None)
        stages.enter("import")
        module = prepared.into_tvm()
    else:
        stages.enter("import")
        source = _load_source(f"{frontend}.py", program["sources"][frontend])
        built = source.build()
        if hasattr(source, "run"):
            device = targets.device(request["target"], request["installation"])
            stages.enter("run")
            outputs = source.run(built, list(inputs.values()), target, device)
            return _finish(result, outputs, None, stages)
        module = adapter.as_module(built)

    with tuning.tuned(program, stages):
        stages.enter("compile")
        compiled = adapter.compile_module(module, target)
    if request["target"] == "cuda" and not request["installation"]["gpu"]:
        return {"ending": "compiled", "cubin_bytes": cuda.cubin_bytes(adapter.library(compiled), target)}
    stages.enter("run")
    outputs = adapter.run(compiled, inputs, targets.device(request["target"]))
    return _finish(result, outputs, output_count, stages)


def _finish(result: dict[str, Any], outputs: Any, count: int | None, stages: Stages) -> dict[str, Any]:
    # Reading the outputs belongs to the run: a GPU reports a kernel's fault only then.
    encoded = arrays.encode_outputs(outputs, count)
    stages.enter("compare")
    return {**result, "outputs": encoded}


def _parse_model(program: dict[str, Any]) -> Any:
    # Read from the request, because an old onnx may misread a newer model.
    opset, newest = program["opsets"].get("", 0), onnx.defs.onnx_opset_version()
    if opset > newest:
        raise Absent(
            f"The case needs opset {opset}, and this build's onnx {onnx.__version__} ends at {newest}."
        )
    model = onnx.load_model_from_string(base64.b64decode(program["model"]))
    # An old onnx's checker refuses a newer IR version on sight, which would be no fault of TVM.
    model.ir_version = min(model.ir_version, onnx.IR_VERSION)
    return model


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


def _load_source(name: str, text: str) -> ModuleType:
    # TVMScript reads a function's source, so it must be a real file of a registered module.
    module = sys.modules["tvm_matrix_case"] = ModuleType("tvm_matrix_case")
    module.__file__ = _write_source(name, text)
    exec(compile(text, module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def _run_script(text: str, stages: Stages) -> dict[str, Any]:
    sys.argv = [_write_source("script.py", text)]
    stages.enter("run")
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise
    return {"ending": "returned"}
