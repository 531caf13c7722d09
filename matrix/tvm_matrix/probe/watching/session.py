"""Runs a script once, from writing its files to reporting what was seen."""

from __future__ import annotations

import builtins
import contextlib
import importlib
import os
import random
import re
import sys
from collections import Counter
from types import ModuleType
from typing import Any

import numpy as np

from ..importers.sources import main_module, run_module, write_importable
from ..protocol import Job, Observation, Script
from ..stages import NoVerdict, Stages, Unavailable
from . import onnx_hooks, rewriting, uncalled_tests
from .incidents import Incident, incident, telling
from .ledger import Ledger
from .patching import surround
from .torch_hooks import Captured, Captures
from .tvm_hooks import NeedsCuda, TvmWatch
from .without_tvm import instead_of_tvm

PACKAGES_VARIABLE = "TVM_MATRIX_PACKAGES"
_MAX_INCIDENTS = 20
_EXPECTS_ERRORS = re.compile(r"[rR]aises(Regex)?\(")


class _Listener:
    """The rewritten script calls these methods to tell what it does."""

    def __init__(self) -> None:
        # Whether each had a tolerance, counted apart for those made before the script first used TVM.
        self._checks: dict[bool, Counter[bool]] = {False: Counter(), True: Counter()}
        self._handled: list[BaseException | None] = []
        self.tests: set[str] = set()
        self.incidents: list[Incident] = []
        self.watch: TvmWatch | None = None

    def checked(self, with_tolerance: bool) -> None:
        self._checks[self._has_begun][with_tolerance] += 1

    @property
    def _has_begun(self) -> bool:
        return bool(self.watch and self.watch.has_begun)

    @property
    def checks(self) -> Counter[bool]:
        """An assertion that comes before TVM's work says nothing about that work."""
        return self._checks[self._has_begun]

    def entered(self, test: str) -> None:
        self.tests.add(test)

    def caught(self, how: str) -> None:
        error = sys.exc_info()[1]
        if isinstance(error, (NeedsCuda, _Found)):
            raise error
        if isinstance(error, Exception) and how != "fallback":
            self.note(error, how)
        elif self.watch and error in self.watch.errors:
            self._handled.append(error)

    def note_swallowed(self) -> None:
        """Notes the errors that TVM raised, and a helper module or `contextlib.suppress` caught."""
        for error in self.watch.errors if self.watch else ():
            if error not in self._handled:
                self.note(error, "caught")

    def note(self, error: BaseException, how: str) -> None:
        if self.watch and error in self.watch.errors:
            self._handled.append(error)
        if self.watch and (len(self.incidents) < _MAX_INCIDENTS or how == "ended"):
            # `except tvm.TVMError` fails on a release without that name, and hides what it was to catch.
            if isinstance(error, AttributeError) and error.__context__ and "tvm" in str(error):
                self.incidents.append(incident(error.__context__, "probing", self.watch.has_built))
            self.incidents.append(incident(error, how, self.watch.has_built))


def observe(job: Job, script: Script, source: str, stages: Stages) -> Observation:
    listener, ledger, folder = _Listener(), Ledger(), os.getcwd()
    module, code = _prepare(script, source, listener)
    captures = Captures() if "torch" in script["packages"] else None
    onnx_hooks.watch(ledger, source)
    if not script["without_tvm"]:
        listener.watch = TvmWatch(job, stages, ledger, captures)
    seen: Observation = {"ending": "returned"}
    stages.enter("import")
    with instead_of_tvm(ledger, captures) if script["without_tvm"] else contextlib.ExitStack():
        try:
            _run(module, code, source, listener)
        except NeedsCuda as lack:
            seen = {
                "ending": "unavailable",
                "detail": f"The script needs CUDA. {lack}",
                "reason": {"code": "needs-cuda"},
            }
        except BaseException as error:
            if isinstance(NoVerdict.behind(error), Unavailable):
                raise
            listener.note(error, "ended")
    if not _EXPECTS_ERRORS.search(source):
        listener.note_swallowed()
    onnx_hooks.note_new_files(ledger, folder, script["files"])
    handed, left_out = ledger.handed() if script["lift"] and not job["timed"] else ([], 0)
    found = telling(listener.incidents, bool(listener.watch and listener.watch.has_run))
    if found and (seen["ending"] == "returned" or found.raised["origin"] == "tvm"):
        seen = {"ending": "raised", "raised": found.raised, "stage": found.stage}
        if any(one.raised["origin"] == "tvm" and not one.watched for one in listener.incidents):
            # It cannot be put down to one of the models.
            for entry in handed:
                entry["raised"] = False
    elif seen["ending"] == "returned" and any("outputs" in entry for entry in handed):
        seen["stage"] = "compare"
    seen["script"] = {
        "checks": sum(listener.checks.values()),
        "has_tolerance": bool(listener.checks[True]),
        "tests": sorted(listener.tests),
        "skipped_tests": sorted(uncalled_tests.defined_in(module) - listener.tests),
        "caught": bool(found and found.was_caught),
        "act": found.act if found else None,
        "handed": handed,
        "left_out": left_out,
    }
    return seen


class _Found(BaseException):
    """This stops a script at the PyTorch module that is wanted."""


def captured_module(script: Script, source: str) -> Any:
    """Runs the script without TVM, up to the point where it captures the PyTorch module that is wanted."""

    def stop_at(captured: Captured) -> None:
        if captured.number == script["capture"]:
            raise _Found(captured.module)

    listener = _Listener()
    module, code = _prepare(script, source, listener)
    captures = Captures(stop_at)
    try:
        with instead_of_tvm(Ledger(), None):
            _run(module, code, source, listener)
    except _Found as found:
        return found.args[0]
    except Exception as error:
        raise Unavailable(f"The script stopped before it made this module: {error!r}") from error
    finally:
        captures.stop()
    raise Unavailable("The script did not make this module again.")


def _run(module: ModuleType, code: Any, source: str, listener: _Listener) -> None:
    def failed(error: BaseException) -> None:
        if isinstance(error, (NeedsCuda, _Found)):
            stops.append(error)
        else:
            listener.note(error, "test")

    stops: list[BaseException] = []
    if "pytest" in source or "testing.main" in source:
        # Its tests are run below, where their exceptions can be seen.
        surround("pytest:main", lambda *_, **__: 0)
    if "unittest" in source:
        surround("unittest:main", lambda *_, **__: None)
    run_module(module, code)
    uncalled = uncalled_tests.defined_in(module) - listener.tests
    if uncalled:
        uncalled_tests.run(module, uncalled, failed)
    if stops:
        raise stops[0]


def furnish(script: Script) -> None:
    """Give the cell the script's files and packages."""
    write_importable(script["files"])
    add_packages()


def add_packages() -> None:
    added = os.environ.get(PACKAGES_VARIABLE)
    if added:
        sys.path.append(added)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), added]))
    importlib.invalidate_caches()


def _prepare(script: Script, source: str, listener: _Listener) -> tuple[ModuleType, Any]:
    furnish(script)
    module, _ = main_module(script["name"], source)
    # Every build gets the same draws, so that what they print can be compared.
    random.seed(0)
    np.random.seed(0)
    if "torch" in script["packages"]:
        from ..importers import torch_routes

        torch_routes.torch.manual_seed(0)
    setattr(builtins, rewriting.LISTENER, listener)
    return module, rewriting.compile_watched(source, str(module.__file__))
