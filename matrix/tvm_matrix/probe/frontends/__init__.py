"""Each frontend is a module here. Reproducers are cut from them, so they import our names one by one."""

from __future__ import annotations

import importlib.util
from typing import Any, Callable

from ..stages import Absent
from ..typing37 import Protocol
from . import relax, relay


class Frontend(Protocol):
    def pipeline(self) -> str:
        """Says in words how the frontend compiles and runs."""

    def import_onnx(self, model: Any, inputs: dict[str, Any]) -> Any: ...

    def as_module(self, program: Any) -> Any:
        """Turns a function or a module in this IR into what `import_onnx` would give."""

    # This is an attribute, because each frontend has its own name for the first parameter.
    @property
    def compile_module(self) -> Callable[[Any, Any], Any]: ...

    def library(self, compiled: Any) -> Any:
        """Returns TVM's runtime module, which holds the kernels."""

    def bind(self, compiled: Any, inputs: dict[str, Any], device: Any) -> Callable[[], Any]:
        """Load the program and its inputs. What it returns runs it, and gives the outputs."""

    def run(self, compiled: Any, inputs: dict[str, Any], device: Any) -> Any: ...


FRONTENDS: dict[str, Frontend] = {"relay": relay, "relax": relax}


def is_available(name: str) -> bool:
    return importlib.util.find_spec(f"tvm.{name}") is not None


def load(name: str) -> Frontend:
    """Imports the frontend's package of TVM, and returns our module for it. Raises Absent."""
    if not is_available(name):
        raise Absent(f"This release has no {name.title()}.")
    importlib.import_module(f"tvm.{name}")
    return FRONTENDS[name]
