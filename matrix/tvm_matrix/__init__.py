"""The Python interface of tvm-matrix, which its commands call too. docs/python.md describes it."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tvm_matrix.errors import BadInput as BadInput
    from tvm_matrix.errors import Broken as Broken
    from tvm_matrix.errors import MatrixError as MatrixError
    from tvm_matrix.interface.comparing import Checked as Checked
    from tvm_matrix.interface.comparing import Compared as Compared
    from tvm_matrix.interface.comparing import check as check
    from tvm_matrix.interface.comparing import compare as compare
    from tvm_matrix.interface.hunting import Hunted as Hunted
    from tvm_matrix.interface.hunting import hunt as hunt
    from tvm_matrix.interface.names import NameHistory as NameHistory
    from tvm_matrix.interface.names import Scanned as Scanned
    from tvm_matrix.interface.names import api as api
    from tvm_matrix.interface.names import scan as scan
    from tvm_matrix.interface.running import load as load
    from tvm_matrix.interface.running import run as run
    from tvm_matrix.interface.searching import Bisected as Bisected
    from tvm_matrix.interface.searching import Reduced as Reduced
    from tvm_matrix.interface.searching import bisect as bisect
    from tvm_matrix.interface.searching import reduce as reduce
    from tvm_matrix.interface.testing import run_tests as run_tests
    from tvm_matrix.interface.trying import try_model as try_model
    from tvm_matrix.model import Cell as Cell
    from tvm_matrix.model import Results as Results
    from tvm_matrix.output.try_report import Tried as Tried
    from tvm_matrix.results.opening import read_record as read_record
    from tvm_matrix.runner.progress import Progress as Progress

# Each name is imported at its first use, because `tvm-matrix --help` imports this package too.
_NAMES_BY_MODULE = {
    "errors": ("BadInput", "Broken", "MatrixError"),
    "interface.comparing": ("Checked", "Compared", "check", "compare"),
    "interface.hunting": ("Hunted", "hunt"),
    "interface.names": ("NameHistory", "Scanned", "api", "scan"),
    "interface.running": ("load", "run"),
    "interface.searching": ("Bisected", "Reduced", "bisect", "reduce"),
    "interface.testing": ("run_tests",),
    "interface.trying": ("try_model",),
    "model": ("Cell", "Results"),
    "output.try_report": ("Tried",),
    "runner.progress": ("Progress",),
    "results.opening": ("read_record",),
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
