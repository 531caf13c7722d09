"""Compiles the CUDA source that TVM generates."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
from typing import Any, Iterator

from ..stages import Unavailable
from . import lean_headers
from .compiler import Binary, compile_source, find_compiler

_CALLBACK = "tvm_callback_cuda_compile"


class _Settings:
    headers = ""
    lean = False


# TVM asks for a binary, and so does the count of its bytes.
_compiled: dict[object, Binary] = {}


def write_headers_in(folder: str) -> None:
    _Settings.headers = folder
    lean_headers.write(folder)


def take_over(default_target: Any, form: str, lean: bool) -> None:
    """From now on TVM gets its binaries from here, as "ptx" or as "cubin".

    Its own callback needs a target's scope, which some releases do not open, or else a card to ask.
    """
    import tvm

    def callback(source: str, *_: Any) -> bytearray:
        current = tvm.target.Target.current()
        named = current is not None and current.kind.name == "cuda" and "arch" in current.attrs
        return bytearray(getattr(binary_of(str(source), current if named else default_target), form))

    _Settings.lean = lean
    # Up to 0.8 this module registers TVM's callback, and fails if there already is one.
    if importlib.util.find_spec("tvm.autotvm"):
        importlib.import_module("tvm.autotvm")
    register = tvm.register_global_func if hasattr(tvm, "register_global_func") else tvm.register_func
    register(_CALLBACK, callback, override=True)


def cubin_bytes(library: Any, target: Any) -> int:
    """Compile every kernel in the library, if TVM has not."""
    return sum(len(binary_of(source, target).cubin) for source in kernel_sources(library))


def kernel_sources(module: Any) -> Iterator[str]:
    # Relay's VM in 0.8 has no library for a program with no kernel, such as a lone reshape.
    if module is None:
        return
    modern = hasattr(module, "inspect_source")
    if (module.kind if modern else module.type_key) == "cuda":
        source = module.inspect_source() if modern else module.get_source()
        if not source:
            raise Unavailable("This build does not keep the source of its CUDA kernels.")
        yield str(source)
    for inner in module.imports if modern else module.imported_modules:
        yield from kernel_sources(inner)


def binary_of(source: str, target: Any) -> Binary:
    architecture = str(target.attrs["arch"])
    # A script may set variables that change TVM's flags.
    flags = sorted(item for item in os.environ.items() if item[0].startswith(("TVM_CUDA_", "TVM_KERNEL_")))
    key = architecture, _Settings.lean, tuple(flags), source
    if key not in _compiled:
        with target:
            _compiled[key] = _with_lean_headers(source, architecture) or compile_source(source, architecture)
    return _compiled[key]


def _with_lean_headers(source: str, architecture: str) -> Binary | None:
    """Returns None on any failure, since only a failure with the real headers is TVM's."""
    compiler = find_compiler()
    if _Settings.lean and compiler and compiler.name == "NVRTC":
        with contextlib.suppress(Exception):
            return compile_source(source, architecture, _Settings.headers)
    return None
