"""TVM calls a C++ compiler to link what it tunes or exports. A machine that has none is not TVM's fault."""

from __future__ import annotations

import functools
import shutil
from typing import Any, Callable

import tvm

from .stages import Unavailable
from .watching.patching import surround

# The names that TVM looks for.
_COMPILERS = ("g++", "gcc", "clang++", "clang", "c++", "cc")


def has_compiler() -> bool:
    return any(map(shutil.which, _COMPILERS))


def require_compiler(purpose: str) -> None:
    if not has_compiler():
        raise Unavailable(f"{purpose} takes a C++ compiler, and this build's environment has none.")


@functools.lru_cache(maxsize=None)
def do_without_compiler() -> None:
    """Where there is none, skip a link that has nothing to link, and end the cell at any other."""
    if has_compiler():
        return
    for module in ("tvm.contrib.cc", "tvm.support.cc"):
        surround(f"{module}:create_shared.get_target_triple", _refuse)
        surround(f"{module}:_linux_compile", _refuse)
    # The second is its place before 0.20.
    surround("tvm.runtime:Executable.jit", _link_if_needed)
    surround("tvm.relax.vm_build:Executable.jit", _link_if_needed)


def _refuse(*_: Any, **__: Any) -> None:
    require_compiler("Linking a library")


def _link_if_needed(jit: Callable[..., Any], executable: Any, *arguments: Any, **keywords: Any) -> Any:
    """Relax gives a program with no kernel an empty C file, which it would compile before a run."""
    parts = executable.mod._collect_from_import_tree(lambda part: True)
    if not arguments and not keywords and all(map(_needs_no_link, parts)):
        return executable.mod
    return jit(executable, *arguments, **keywords)


def _needs_no_link(module: Any) -> bool:
    modern = hasattr(tvm.runtime.Module, "inspect_source")
    kind = module.kind if modern else module.type_key
    if kind == "c":
        return bool((module.inspect_source() if modern else module.get_source()) == ";")
    return bool(kind != "static_library")
