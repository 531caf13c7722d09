"""Writes a small model to a file in one of TVM's forms, or reads such a file. Either way it then runs."""

from __future__ import annotations

import base64
import importlib
import os
from typing import Any, Callable, cast

import tvm

from .. import arrays, linking, targets
from ..frontends import FRONTENDS, relay
from ..protocol import Job, SavedProgram
from ..stages import Absent, Stages
from . import onnx_model
from .loaded import Loaded


def warm_up() -> None:
    pass


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    saved = cast(SavedProgram, job["program"])["saved"]
    write, read = _FORMS[saved["form"]]
    path = os.path.abspath(saved["name"])
    if saved["content"] is None:
        loaded = write(job, inputs, stages, path)
        with open(path, "rb") as written:
            stages.items["file"] = base64.b64encode(written.read()).decode()
        return loaded
    with open(path, "wb") as file:
        file.write(base64.b64decode(saved["content"]))
    stages.enter("import")
    return read(saved["frontend"] or job["frontend"], inputs, path)


def _write_library(job: Job, inputs: dict[str, Any], stages: Stages, path: str) -> Loaded:
    linking.require_compiler("Exporting a library")
    frontend, imported = FRONTENDS[job["frontend"]], onnx_model.load(job, inputs, stages).module
    stages.enter("compile")
    compiled = frontend.compile_module(imported, targets.make(job["target"], job))
    (compiled.artifact if job["frontend"] == "relay" else compiled).export_library(path)
    return Loaded(run=lambda target, device: frontend.run(compiled, inputs, device))


def _read_library(frontend: str, inputs: dict[str, Any], path: str) -> Loaded:
    library = tvm.runtime.load_module(path)

    def run(target: Any, device: Any) -> Any:
        if frontend == "relax":
            if not FRONTENDS["relax"].available():
                raise Absent("This release has no Relax.")
            return FRONTENDS["relax"].run(library, inputs, device)
        # By the library's own functions, which need none of Relay's Python.
        executor = library["default"](device)
        for name, value in inputs.items():
            executor["set_input"](name, arrays.to_tvm(value, device))
        executor["run"]()
        return executor["get_output"](0)

    return Loaded(run=run)


def _write_json(job: Job, inputs: dict[str, Any], stages: Stages, path: str) -> Loaded:
    loaded = onnx_model.load(job, inputs, stages)
    _write_text_file(path, tvm.ir.save_json(_ir_of(loaded, job["frontend"])))
    return loaded


def _read_json(frontend: str, inputs: dict[str, Any], path: str) -> Loaded:
    return _program(frontend, tvm.ir.load_json(_read_text_file(path)))


def _write_text(job: Job, inputs: dict[str, Any], stages: Stages, path: str) -> Loaded:
    loaded = onnx_model.load(job, inputs, stages)
    module = _ir_of(loaded, job["frontend"])
    _write_text_file(path, module.astext() if job["frontend"] == "relay" else module.script())
    return loaded


def _read_text(frontend: str, inputs: dict[str, Any], path: str) -> Loaded:
    if frontend == "relax":
        return _program(frontend, _from_script(path))
    parser = tvm.relay if hasattr(tvm.relay, "parse") else importlib.import_module("tvm.parser")
    return _program(frontend, parser.parse(_read_text_file(path)))


def _write_kernel(job: Job, inputs: dict[str, Any], stages: Stages, path: str) -> Loaded:
    te = importlib.import_module("tvm.te")
    if not hasattr(te, "create_prim_func"):
        raise Absent("This release cannot make a TensorIR function of a tensor expression.")
    stages.enter("import")
    x, w, b = (te.placeholder(value.shape, "float32", name=name) for name, value in inputs.items())
    k, shape = te.reduce_axis((0, w.shape[0]), name="k"), _result_shape(inputs)
    product = te.compute(shape, lambda i, j: te.sum(x[i, k] * w[k, j], axis=k), name="product")
    y = te.compute(shape, lambda i, j: product[i, j] + b[j], name="y")
    function = te.create_prim_func([x, w, b, y])
    _write_text_file(path, function.script())
    return _kernel(function, inputs)


def _read_kernel(frontend: str, inputs: dict[str, Any], path: str) -> Loaded:
    return _kernel(_from_script(path), inputs)


def _kernel(function: Any, inputs: dict[str, Any]) -> Loaded:
    def run(target: Any, device: Any) -> Any:
        values = (*inputs.values(), arrays.ones(_result_shape(inputs)))
        tensors = [arrays.to_tvm(value, device) for value in values]
        tvm.build(function, target=target)(*tensors)
        return tensors[-1]

    return Loaded(run=run)


def _result_shape(inputs: dict[str, Any]) -> tuple[int, int]:
    return inputs["x"].shape[0], inputs["w"].shape[1]


def _write_params(job: Job, inputs: dict[str, Any], stages: Stages, path: str) -> Loaded:
    stages.enter("import")
    tensors = {name: arrays.to_tvm(value, tvm.cpu()) for name, value in inputs.items()}
    with open(path, "wb") as file:
        file.write(_params_module().save_param_dict(tensors))
    return Loaded(run=lambda target, device: list(tensors.values()))


def _read_params(frontend: str, inputs: dict[str, Any], path: str) -> Loaded:
    with open(path, "rb") as file:
        tensors = _params_module().load_param_dict(bytearray(file.read()))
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


def _from_script(path: str) -> Any:
    script = importlib.import_module("tvm.script")
    if not hasattr(script, "from_source"):
        raise Absent("This release cannot parse TVMScript from text.")
    return script.from_source(_read_text_file(path))


def _write_text_file(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def _read_text_file(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


_FORMS: dict[str, tuple[Callable[..., Loaded], Callable[..., Loaded]]] = {
    "library": (_write_library, _read_library),
    "json": (_write_json, _read_json),
    "text": (_write_text, _read_text),
    "kernel": (_write_kernel, _read_kernel),
    "params": (_write_params, _read_params),
}
