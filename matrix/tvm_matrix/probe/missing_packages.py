"""Imports a module whose optional packages, such as torch or pytest, are not installed."""

from __future__ import annotations

import importlib
import importlib.machinery
import sys
import types
from typing import Any, Sequence


class Placeholder:
    """Replaces anything of a missing package. It can be called, indexed, subclassed or be a decorator."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        decorates = len(arguments) == 1 and isinstance(arguments[0], (types.FunctionType, type))
        return arguments[0] if decorates else Placeholder()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder()

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (Placeholder,)

    def __iter__(self) -> Any:
        return iter(())

    def __getitem__(self, key: object) -> Any:
        return Placeholder()

    __or__ = __ror__ = __getitem__


class _Module(types.ModuleType):
    __version__ = "999"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Placeholder()


class _Finder:
    packages: set[str] = set()

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        if name.partition(".")[0] not in self.packages:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


_FINDER = _Finder()


def import_with_placeholders(name: str, own_packages: Sequence[str]) -> types.ModuleType | None:
    """Returns the module, or None if it cannot be imported even with placeholders."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)
    while True:
        try:
            return importlib.import_module(name)
        except BaseException as error:  # a script may exit, and pytest's skip is no Exception
            cause = error if isinstance(error, ModuleNotFoundError) else error.__context__
            missing = (cause.name or "") if isinstance(cause, ModuleNotFoundError) else ""
            if not missing or "." in missing or missing in own_packages or missing in _FINDER.packages:
                return None
            _FINDER.packages.add(missing)
