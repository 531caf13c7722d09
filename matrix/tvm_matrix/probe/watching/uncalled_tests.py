"""Runs a script's test functions with pytest, on the module as it has already run."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Any, Callable

from ..stages import Unavailable
from .patching import unnoticed

_QUIET = ["--assert=plain", "--capture=no", "-p", "no:cacheprovider", "-p", "no:terminal"]


def defined_in(module: ModuleType) -> set[str]:
    found: set[str] = set()
    for name, value in list(vars(module).items()):
        if isinstance(value, type) and value.__module__ == "__main__" and "Test" in name:
            found.update(method for method in vars(value) if method.startswith("test"))
        elif name.startswith("test") and callable(value) and getattr(value, "__module__", "") == "__main__":
            found.add(name)
    return found


def run(module: ModuleType, names: set[str], failed: Callable[[BaseException], None]) -> None:
    if importlib.util.find_spec("pytest") is None:
        raise Unavailable("The script has test functions, and pytest could not be installed.")
    pytest: Any = importlib.import_module("pytest")

    class Loaded(pytest.Module):  # type: ignore[misc]
        def _getobj(self) -> ModuleType:
            return module

    class Plugin:
        @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
            return Loaded.from_parent(parent, path=module_path)

        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            items[:] = [item for item in items if item.name.partition("[")[0] in names]

        def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
            error = call.excinfo and call.excinfo.value
            # A test that is marked xfail still shows its bug.
            # One that lacks a fixture never ran, and is listed as such.
            if error and type(error).__name__ not in ("Skipped", "XFailed", "FixtureLookupError"):
                failed(error)

    plugins: list[object] = [Plugin()]
    if "tvm.testing" in sys.modules and importlib.util.find_spec("tvm.testing.plugin"):
        with unnoticed():
            # It gives tests their `target` and `dev`.
            plugins.append(importlib.import_module("tvm.testing.plugin"))
    importlib.import_module("_pytest.config").main([*_QUIET, module.__file__], plugins)
