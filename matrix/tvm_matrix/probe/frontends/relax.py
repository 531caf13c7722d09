"""Imports, compiles and runs Relax programs."""

from __future__ import annotations

import importlib
from typing import Any, Callable

import tvm

from ..arrays import to_tvm


def pipeline() -> str:
    return f"{'tvm.compile' if hasattr(tvm, 'compile') else 'relax.build'} and the VM"


def import_onnx(model: Any, inputs: dict[str, Any]) -> Any:
    return importlib.import_module("tvm.relax.frontend.onnx").from_onnx(model)


def as_module(program: Any) -> Any:
    if isinstance(program, tvm.IRModule):
        return program
    return tvm.IRModule({"main": program.with_attr("global_symbol", "main")})


def compile_module(module: Any, target: Any) -> Any:
    build = tvm.compile if hasattr(tvm, "compile") else tvm.relax.build
    if target.kind.name != "cuda":
        return build(module, target)
    if hasattr(tvm.relax, "get_default_pipeline"):
        return build(module, target, relax_pipeline=tvm.relax.get_default_pipeline(target))
    return build(_schedule_for_gpu(module, target), target)


def recommended_pipeline() -> str:
    """Names the pipeline for a CPU, where the default fuses nothing. A GPU gets it by default."""
    modern = hasattr(tvm.relax, "get_default_pipeline")
    return "relax.get_default_pipeline(target)" if modern else 'relax.get_pipeline("zero") before building'


def compile_as_recommended(module: Any, target: Any) -> Any:
    if hasattr(tvm.relax, "get_default_pipeline"):
        return tvm.compile(module, target, relax_pipeline=tvm.relax.get_default_pipeline(target))
    with target:
        fused = tvm.relax.get_pipeline("zero")(module)
    return compile_module(fused, target)


def _schedule_for_gpu(module: Any, target: Any) -> Any:
    """Does what the default GPU pipeline does, for releases that have none."""
    rules = importlib.import_module("tvm.dlight.gpu")
    dispatch = [getattr(tvm.relax.backend, name, None) for name in ("DispatchSampling", "DispatchSortScan")]
    passes = [
        *(make() for make in dispatch if make),
        tvm.relax.get_pipeline("zero"),
        tvm.dlight.ApplyDefaultSchedule(
            rules.Matmul(), rules.GEMV(), rules.Reduction(), rules.GeneralReduction(), rules.Fallback()
        ),
    ]
    with target:
        return tvm.transform.Sequential(passes)(module)


def library(compiled: Any) -> Any:
    return compiled.mod


def bind(compiled: Any, inputs: dict[str, Any], device: Any) -> Callable[[], Any]:
    machine = tvm.relax.VirtualMachine(compiled, device)
    # By position, because the importer renames inputs.
    values = [to_tvm(value, device) for value in inputs.values()]
    return lambda: machine["main"](*values)


def run(compiled: Any, inputs: dict[str, Any], device: Any) -> Any:
    return bind(compiled, inputs, device)()
