"""Writes a small model to a file in one of TVM's forms, or reads such a file. Either way it then runs."""

from __future__ import annotations

import base64
import importlib
from pathlib import Path
from typing import Any, Callable, cast

import numpy as np
import tvm

from .. import arrays, frontends, linking, targets
from ..frontends import FRONTENDS, relay
from ..protocol import Job, SavedProgram
from ..stages import Absent, Stages
from . import onnx_model
from .loaded import Loaded


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    saved = cast(SavedProgram, job["program"])["saved"]
    write, read = _FORMS[saved["form"]]
    path = Path(saved["name"]).absolute()
    if saved["content"] is None:
        loaded = write(job, inputs, stages, path)
        stages.items["file"] = base64.b64encode(path.read_bytes()).decode()
        return loaded
    path.write_bytes(base64.b64decode(saved["content"]))
    stages.enter("import")
    return read(saved["frontend"] or job["frontend"], inputs, path)


def _write_library(job: Job, inputs: dict[str, Any], stages: Stages, path: Path) -> Loaded:
    linking.require_compiler("Exporting a library")
    frontend, imported = FRONTENDS[job["frontend"]], onnx_model.load(job, inputs, stages).module
    stages.enter("compile")
    compiled = frontend.compile_module(imported, targets.make(job["target"], job))
    (compiled.artifact if job["frontend"] == "relay" else compiled).export_library(str(path))
    return Loaded(run=lambda target, device: frontend.run(compiled, inputs, device))


def _read_library(frontend: str, inputs: dict[str, Any], path: Path) -> Loaded:
    library = tvm.runtime.load_module(str(path))

    def run(target: Any, device: Any) -> Any:
        if frontend == "relax":
            return frontends.load("relax").run(library, inputs, device)
        # The library's own functions run it, since they need none of Relay's Python.
        executor = library["default"](device)
        for name, value in inputs.items():
            executor["set_input"](name, arrays.to_tvm(value, device))
        executor["run"]()
        return executor["get_output"](0)

    return Loaded(run=run)


def _write_json(job: Job, inputs: dict[str, Any], stages: Stages, path: Path) -> Loaded:
    loaded = onnx_model.load(job, inputs, stages)
    path.write_text(tvm.ir.save_json(_ir_of(loaded, job["frontend"])), "utf-8")
    return loaded


def _read_json(frontend: str, inputs: dict[str, Any], path: Path) -> Loaded:
    return _program(frontend, tvm.ir.load_json(path.read_text("utf-8")))


def _write_text(job: Job, inputs: dict[str, Any], stages: Stages, path: Path) -> Loaded:
    loaded = onnx_model.load(job, inputs, stages)
    module = _ir_of(loaded, job["frontend"])
    path.write_text(module.astext() if job["frontend"] == "relay" else module.script(), "utf-8")
    return loaded


def _read_text(frontend: str, inputs: dict[str, Any], path: Path) -> Loaded:
    if frontend == "relax":
        return _program(frontend, _from_script(path))
    parser = tvm.relay if hasattr(tvm.relay, "parse") else importlib.import_module("tvm.parser")
    return _program(frontend, parser.parse(path.read_text("utf-8")))


def _write_kernel(job: Job, inputs: dict[str, Any], stages: Stages, path: Path) -> Loaded:
    te = importlib.import_module("tvm.te")
    if not hasattr(te, "create_prim_func"):
        raise Absent("This release cannot make a TensorIR function of a tensor expression.")
    stages.enter("import")
    x, w, b = (te.placeholder(value.shape, "float32", name=name) for name, value in inputs.items())
    k, shape = te.reduce_axis((0, w.shape[0]), name="k"), _result_shape(inputs)
    product = te.compute(shape, lambda i, j: te.sum(x[i, k] * w[k, j], axis=k), name="product")
    y = te.compute(shape, lambda i, j: product[i, j] + b[j], name="y")
    function = te.create_prim_func([x, w, b, y])
    path.write_text(function.script(), "utf-8")
    return _kernel(function, inputs)


def _read_kernel(frontend: str, inputs: dict[str, Any], path: Path) -> Loaded:
    return _kernel(_from_script(path), inputs)


def _kernel(function: Any, inputs: dict[str, Any]) -> Loaded:
    def run(target: Any, device: Any) -> Any:
        values = (*inputs.values(), np.ones(_result_shape(inputs), "float32"))
        tensors = [arrays.to_tvm(value, device) for value in values]
        tvm.build(function, target=target)(*tensors)
        return tensors[-1]

    return Loaded(run=run)


def _result_shape(inputs: dict[str, Any]) -> tuple[int, int]:
    return inputs["x"].shape[0], inputs["w"].shape[1]


def _write_params(job: Job, inputs: dict[str, Any], stages: Stages, path: Path) -> Loaded:
    stages.enter("import")
    tensors = {name: arrays.to_tvm(value, tvm.cpu()) for name, value in inputs.items()}
    path.write_bytes(_params_module().save_param_dict(tensors))
    return Loaded(run=lambda target, device: list(tensors.values()))


def _read_params(frontend: str, inputs: dict[str, Any], path: Path) -> Loaded:
    tensors = _params_module().load_param_dict(bytearray(path.read_bytes()))
    return Loaded(run=lambda target, device: [tensors[name] for name in inputs])


def _params_module() -> Any:
    return tvm.runtime if hasattr(tvm.runtime, "save_param_dict") else tvm.relay


def _ir_of(loaded: Loaded, frontend: str) -> Any:
    if frontend != "relay":
        return loaded.module
    module, weights = loaded.module.module, loaded.module.params
    # The importer of 0.7 cannot put the weights into the module.
    if weights:
        return tvm.IRModule.from_expr(tvm.relay.build_module.bind_params_by_name(module["main"], weights))
    return module


def _program(frontend: str, module: Any) -> Loaded:
    return Loaded(relay.Imported(module, {}, by_name=True) if frontend == "relay" else module)


def _from_script(path: Path) -> Any:
    script = importlib.import_module("tvm.script")
    if not hasattr(script, "from_source"):
        raise Absent("This release cannot parse TVMScript from text.")
    return script.from_source(path.read_text("utf-8"))


_FORMS: dict[str, tuple[Callable[..., Loaded], Callable[..., Loaded]]] = {
    "library": (_write_library, _read_library),
    "json": (_write_json, _read_json),
    "text": (_write_text, _read_text),
    "kernel": (_write_kernel, _read_kernel),
    "params": (_write_params, _read_params),
}
