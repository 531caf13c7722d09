"""Imports, compiles and runs Relay programs."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
from typing import Any, Callable, Iterator, NamedTuple

import tvm

from ..arrays import to_tvm
from ..stages import NoVerdict


class Imported(NamedTuple):
    module: Any
    params: dict[str, Any]
    # An importer keeps the names of inputs, but not their order.
    by_name: bool = False
    needs_vm: bool = False


class Compiled(NamedTuple):
    artifact: Any
    main: Any
    imported: Imported
    on_vm: bool


def pipeline() -> str:
    return "relay.build at opt level 3 and the graph executor; the VM for dynamic types and control flow"


def import_onnx(model: Any, inputs: dict[str, Any], shapes: dict[str, Any] | None = None) -> Imported:
    from_onnx = tvm.relay.frontend.from_onnx
    if "freeze_params" in inspect.signature(from_onnx).parameters:
        module, params = from_onnx(model, shapes, freeze_params=True)
    else:
        # This importer cannot read shapes from the model.
        declared = {value.name: _declared_shape(value, inputs) for value in model.graph.input}
        module, params = from_onnx(model, shape={**declared, **(shapes or {})})
    only_tensors = all(hasattr(value, "shape") for value in inputs.values())
    return Imported(module, params, by_name=True, needs_vm=not only_tensors)


def _declared_shape(value: Any, inputs: dict[str, Any]) -> tuple[Any, ...]:
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return tuple(getattr(inputs.get(value.name), "shape", ()))
    return tuple(dim.dim_value if dim.HasField("dim_value") else tvm.relay.Any() for dim in tensor.shape.dim)


def as_module(program: Any) -> Imported:
    return Imported(program if isinstance(program, tvm.IRModule) else tvm.IRModule.from_expr(program), {})


def compile_module(imported: Imported, target: Any) -> Compiled:
    relay = tvm.relay
    typed = relay.transform.InferType()(imported.module)
    on_vm = takes_vm(imported, typed)
    with tvm.transform.PassContext(opt_level=3):
        build = relay.vm.compile if on_vm else relay.build
        artifact = build(imported.module, target=target, params=imported.params)
    return Compiled(artifact, typed["main"], imported, on_vm)


def takes_vm(imported: Imported, typed: Any) -> bool:
    return imported.needs_vm or _needs_vm(typed)


def _needs_vm(module: Any) -> bool:
    """Whether the program has anything that the graph executor cannot run."""
    relay, main = tvm.relay, module["main"]
    reasons = [param for param in main.params if not isinstance(param.checked_type, relay.TensorType)]

    def visit(node: Any) -> None:
        if isinstance(node, (relay.If, relay.GlobalVar, relay.Match, relay.RefCreate, relay.Constructor)):
            reasons.append(node)
        elif isinstance(node, relay.Function):
            if not node.same_as(main):
                reasons.append(node)
        elif isinstance(node, (relay.Call, relay.Var)) and _is_dynamic(node._checked_type_):
            reasons.append(node)

    relay.analysis.post_order_visit(main, visit)
    return bool(reasons)


def _is_dynamic(checked_type: Any) -> bool:
    if isinstance(checked_type, tvm.relay.TupleType):
        return any(_is_dynamic(field) for field in checked_type.fields)
    shape = checked_type.shape if isinstance(checked_type, tvm.relay.TensorType) else ()
    return any(not isinstance(size, tvm.tir.IntImm) for size in shape)


def library(compiled: Compiled) -> Any:
    return compiled.artifact.lib if compiled.on_vm else compiled.artifact.get_lib()


def bind(compiled: Compiled, inputs: dict[str, Any], device: Any) -> Callable[[], Any]:
    names = [param.name_hint for param in compiled.main.params]
    names = [name for name in names if name not in compiled.imported.params]
    if not compiled.imported.by_name:
        values = list(inputs.values())
    elif set(names) <= set(inputs):
        values = [inputs[name] for name in names]
    else:
        raise NoVerdict(f"The probe has no value for Relay's inputs {sorted(set(names) - set(inputs))}.")
    values = [to_tvm(value, device) for value in values]
    if compiled.on_vm:
        machine = tvm.runtime.vm.VirtualMachine(compiled.artifact, device)
        return lambda: machine.run(*values)
    if len(values) != len(names):
        # The graph executor binds by name, so it would never learn of the difference.
        raise NoVerdict(f"The case has {len(values)} inputs, and its program takes {len(names)}.")
    executor = graph_module()(compiled.artifact["default"](device))
    for name, value in zip(names, values):
        # An input that the program does not use is gone from the graph.
        if _has_input(executor, name):
            executor.set_input(name, value)
    # Each run fills these again.
    flat = (executor.get_output(index) for index in range(executor.get_num_outputs()))
    outputs = _nest(compiled.main.checked_type.ret_type, flat)

    def call() -> Any:
        executor.run()
        return outputs

    return call


def run(compiled: Compiled, inputs: dict[str, Any], device: Any) -> Any:
    return bind(compiled, inputs, device)()


def graph_module() -> Any:
    renamed = importlib.util.find_spec("tvm.contrib.graph_executor")
    return importlib.import_module(
        "tvm.contrib." + ("graph_executor" if renamed else "graph_runtime")
    ).GraphModule


def _has_input(executor: Any, name: str) -> bool:
    if hasattr(executor, "get_input_index"):
        return bool(executor.get_input_index(name) >= 0)
    try:
        return executor.get_input(name) is not None
    except tvm.TVMError:
        return False


def _nest(result_type: Any, flat: Iterator[Any]) -> Any:
    if isinstance(result_type, tvm.relay.TupleType):
        return [_nest(field, flat) for field in result_type.fields]
    return next(flat, None)
