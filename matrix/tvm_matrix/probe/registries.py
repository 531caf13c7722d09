"""Lists what a running TVM knows beside its Python names: its objects' fields, and all that it registers."""

from __future__ import annotations

import contextlib
import dis
import importlib
import inspect
import sys
from typing import Any, Callable, Iterable, Iterator

from .names import PACKAGES


def registered() -> dict[str, list[str]]:
    """A registry that this build lacks is left out, which is not the same as an empty one."""
    found = {}
    for registry, read in _READERS.items():
        with contextlib.suppress(ImportError, AttributeError):
            found[registry] = sorted({str(name) for name in read()})
    return found


def _functions() -> Iterable[str]:
    home = next((name for name in ("tvm_ffi", "tvm.ffi") if name in sys.modules), "tvm._ffi")
    return list(importlib.import_module(f"{home}.registry").list_global_func_names())


def _fields() -> Iterator[str]:
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in PACKAGES]
    classes = {id(one): one for module in modules for one in vars(module).values() if isinstance(one, type)}
    for kind in classes.values():
        if str(kind.__module__).partition(".")[0] in PACKAGES:
            yield from (f"{kind.__name__}.{word}" for word in _instance_words(kind))
    # C++ has types that no Python class stands for, such as the attributes of most operators.
    ffi: Any = sys.modules.get("tvm_ffi")
    for key in ffi.registry.get_registered_type_keys() if ffi else ():
        for field in ffi.core._lookup_or_register_type_info_from_type_key(str(key)).fields:
            yield f"{str(key).rpartition('.')[2]}.{field.name}"


def _instance_words(kind: type) -> Iterator[str]:
    """Yields what a class declares or its methods assign, and `__getattr__` if it makes up members."""
    words = list(vars(kind).get("__annotations__", ()))
    for method in filter(inspect.isfunction, vars(kind).values()):
        words += (step.argval for step in dis.get_instructions(method) if step.opname == "STORE_ATTR")
    yield from (word for word in words if not word.startswith("_"))
    if "__getattr__" in vars(kind):
        yield "__getattr__"


_READERS: dict[str, Callable[[], Iterable[object]]] = {
    "field": _fields,
    "function": _functions,
    "option": lambda: importlib.import_module("tvm.ir.transform").PassContext.list_configs().keys(),
    "operator": lambda: importlib.import_module("tvm.ir").Op.list_op_names(),
    "pipeline": lambda: importlib.import_module("tvm.relax.pipeline").PIPELINE_MAP,
}
