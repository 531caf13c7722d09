"""Follows a script through TVM's importers, compilers and executors."""

from __future__ import annotations

import functools
from typing import Any, Sequence

import onnx

from ..arrays import encode_outputs
from ..protocol import Job
from ..stages import Stages
from .ledger import Ledger, Run, onnx_model
from .patching import surround, unnoticed
from .torch_hooks import IMPORTER_ROUTES, Captures

_IMPORTERS = {
    "relay": ("tvm.relay.frontend:from_onnx", "tvm.relay.frontend.onnx:from_onnx"),
    "relax": ("tvm.relax.frontend.onnx:from_onnx", "tvm.relax.frontend.onnx.onnx_frontend:from_onnx"),
}
_TORCH_IMPORTERS = {
    "relay": ("tvm.relay.frontend:from_pytorch",),
    "relax": ("tvm.relax.frontend.torch:from_exported_program", "tvm.relax.frontend.torch:from_fx"),
}
_COMPILERS = {
    "relay": ("tvm.relay:build", "tvm.relay.build_module:build", "tvm.relay.vm:compile"),
    "relax": ("tvm.relax:build", "tvm:compile", "tvm.tirx:build", "tvm.tir:build"),
}
# Set on an exception by the first of our functions that the script had called.
STAGE_ATTRIBUTE = "_tvm_matrix_stage"
_MAX_ERRORS = 20


class NeedsCuda(BaseException):
    """This is not an Exception, so that the script's own `except` lets it through."""


def note_import(ledger: Ledger, captures: Captures | None, name: str, given: Sequence[Any]) -> None:
    with unnoticed():
        if isinstance(given[0], onnx.ModelProto):
            model = onnx_model(given[0])
            shapes = {
                key: shape
                for item in given[1:]
                if isinstance(item, dict)
                for key, shape in item.items()
                if isinstance(shape, (tuple, list)) and all(isinstance(size, int) for size in shape)
            }
            if shapes:
                model.fields.update({"static": True, "dims": _named_sizes(given[0], shapes)})
            ledger.imported(model)
        elif captures and name in IMPORTER_ROUTES:
            module = captures.model(name, given)
            if module:
                ledger.imported(module)


def _named_sizes(model: Any, shapes: dict[str, Any]) -> dict[str, int]:
    return {
        dim.dim_param: size
        for value in model.graph.input
        for dim, size in zip(value.type.tensor_type.shape.dim, shapes.get(value.name, ()))
        if dim.dim_param and size >= 0
    }


class TvmWatch:
    def __init__(self, job: Job, stages: Stages, ledger: Ledger, captures: Captures | None) -> None:
        self.has_begun = self.has_built = self.has_run = False
        # What TVM's watched functions raised.
        self.errors: list[Exception] = []
        self._stages, self._ledger, self._captures = stages, ledger, captures
        self._cuda_missing = job["installation"]["cuda_missing"]
        self._inside = False
        self._run: Run | None = None
        self._named: dict[Any, Any] = {}
        frontend = job["frontend"]
        for place in (*_IMPORTERS[frontend], *(_TORCH_IMPORTERS[frontend] if captures else ())):
            surround(place, self._importing)
        for place in ("tvm:build", *_COMPILERS[frontend]):
            surround(place, self._building)
        surround("tvm.ir.transform:Pass.__call__", functools.partial(self._during, "compile"))
        if frontend == "relax":
            surround("tvm.relax:VirtualMachine.__getitem__", self._looking_up)
            surround("tvm.relax:VirtualMachine.set_input", self._setting_inputs)
            surround("tvm.relax:VirtualMachine.invoke_stateful", functools.partial(self._during, "run"))
            surround("tvm.relax:VirtualMachine.get_outputs", self._reading)
        else:
            surround("tvm.relay.backend.interpreter:Executor.evaluate", self._evaluating)
            for module in ("graph_executor", "graph_runtime"):
                surround(f"tvm.contrib.{module}:GraphModule.set_input", self._setting_graph_input)
                surround(f"tvm.contrib.{module}:GraphModule.run", self._running_graph)

    def _during(self, *call: Any, **keywords: Any) -> Any:
        stage, function, *arguments = call
        if self._inside:
            return function(*arguments, **keywords)
        self._stages.enter(stage)
        self._inside = self.has_begun = True
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            with unnoticed():
                setattr(error, STAGE_ATTRIBUTE, stage)
            self.errors = [*self.errors, error][:_MAX_ERRORS]
            self._ledger.failed(stage)
            raise
        finally:
            self._inside = False

    def _importing(self, importer: Any, *arguments: Any, **keywords: Any) -> Any:
        if not self._inside:
            note_import(self._ledger, self._captures, importer.__name__, [*arguments, *keywords.values()])
        return self._during("import", importer, *arguments, **keywords)

    def _building(self, build: Any, *arguments: Any, **keywords: Any) -> Any:
        if self._inside:
            return build(*arguments, **keywords)
        if self._cuda_missing and any(map(_is_cuda, (*arguments[1:], *keywords.values()))):
            raise NeedsCuda(self._cuda_missing)
        built = self._during("compile", build, *arguments, **keywords)
        self.has_built = True
        # A kernel is called with no Python of TVM's in between, so a crash from here on is the run's.
        self._stages.enter("run")
        return built

    def _feeding(self, positional: Sequence[Any], named: dict[str, Any]) -> None:
        self._run = None
        with unnoticed():
            self._run = self._ledger.feeding(positional, named)

    def _returned(self, outputs: Any) -> Any:
        self.has_run = True
        with unnoticed():
            if self._run:
                self._run.outputs = encode_outputs(outputs, self._run.output_count)
        return outputs

    def _watched(self, function: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            self._feeding(arguments, keywords)
            return self._returned(self._during("run", function, *arguments, **keywords))

        return call

    def _looking_up(self, look_up: Any, machine: Any, name: str) -> Any:
        function = look_up(machine, name)
        return self._watched(function) if name == "main" else function

    def _setting_inputs(self, set_input: Any, *arguments: Any, **keywords: Any) -> Any:
        self._feeding(arguments[2:], keywords)
        return self._during("run", set_input, *arguments, **keywords)

    def _reading(self, get_outputs: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._returned(self._during("run", get_outputs, *arguments, **keywords))

    def _evaluating(self, evaluate: Any, *arguments: Any, **keywords: Any) -> Any:
        if self._cuda_missing and _is_cuda(getattr(arguments[0], "target", None)):
            raise NeedsCuda(self._cuda_missing)
        result = self._during("compile", evaluate, *arguments, **keywords)
        self.has_built = True
        return self._watched(result) if type(result).__name__ == "function" else result

    def _setting_graph_input(self, set_input: Any, *arguments: Any, **keywords: Any) -> Any:
        self._named.update(keywords)
        if len(arguments) == 3:
            self._named[arguments[1]] = arguments[2]
        return self._during("run", set_input, *arguments, **keywords)

    def _running_graph(self, run: Any, module: Any, **inputs: Any) -> Any:
        named = {**self._named, **inputs}
        self._feeding([named[index] for index in range(len(named)) if index in named], named)
        self._during("run", run, module, **inputs)
        with unnoticed():
            outputs = [module.get_output(index) for index in range(module.get_num_outputs())]
            self._returned(outputs[0] if len(outputs) == 1 else outputs)


def _is_cuda(value: Any) -> bool:
    if isinstance(value, dict):
        value = value.get("kind")
    if type(value).__name__ == "Target":
        value = value.kind.name
    return isinstance(value, str) and value.startswith(("cuda", "nvidia/", "nvptx"))
