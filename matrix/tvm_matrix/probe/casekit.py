"""Cases import this module as `casekit`. It hides the names that changed between releases."""

from __future__ import annotations

import functools
import importlib
from typing import Any, Callable, Sequence

import tvm

from . import arrays
from .frontends import relax as relax_frontend
from .frontends import relay


@functools.lru_cache(maxsize=None)
def dim(name: str) -> Any:
    """Returns the symbolic dimension of this name."""
    return (tvm.tirx if hasattr(tvm, "tirx") else tvm.tir).Var(name, "int64")


def relax_var(name: str, shape: Sequence[Any], dtype: str = "float32") -> Any:
    """Returns a Relax variable. A string in the shape is a symbolic dimension."""
    relax = importlib.import_module("tvm.relax")
    annotation = relax.TensorStructInfo if hasattr(relax, "TensorStructInfo") else relax.TensorType
    return relax.Var(
        name, annotation([dim(size) if isinstance(size, str) else size for size in shape], dtype)
    )


def relax_module(params: Sequence[Any], body: Callable[[Any], Any]) -> Any:
    """Makes a module whose `main` returns `body(builder)`."""
    builder = importlib.import_module("tvm.relax").BlockBuilder()
    with builder.function("main", list(params)):
        builder.emit_func_output(body(builder))
    return builder.get()


def relax_machine(module: Any, target: Any, device: Any) -> Any:
    """Compiles the module as any cell does. A plain `relax.build` may leave kernels unscheduled for a GPU."""
    return tvm.relax.VirtualMachine(relax_frontend.compile_module(module, target), device)


def tensor(array: Any, device: Any = None) -> Any:
    return arrays.to_tvm(array, tvm.cpu() if device is None else device)


def graph_executor(library: Any, device: Any) -> Any:
    """Returns Relay's `GraphModule` for what `relay.build` returned."""
    return relay.graph_module()(library["default"](device))
