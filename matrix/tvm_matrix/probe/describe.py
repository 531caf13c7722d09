"""Describes this installation to the host."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import importlib
import os
import platform
import re
import sys
from typing import Iterator

import numpy
import onnx
import tvm

from . import capture, linking
from .cuda import support
from .frontends import FRONTENDS, is_available
from .protocol import Installation


def installation(network: str, scratch: str) -> Installation:
    frontends = [name for name in FRONTENDS if is_available(name)]
    details = _library_details()
    cuda = support.examine()
    packages = _packages()
    return {
        "version": tvm.__version__,
        "commit": _commit(details),
        "llvm": _llvm_version(details),
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "onnx": onnx.__version__,
        "libc": os.confstr("CS_GNU_LIBC_VERSION"),
        "packages": packages,
        "frontends": frontends,
        "pipeline": {name: FRONTENDS[name].pipeline() for name in frontends},
        "fingerprint": _fingerprint(packages, scratch),
        "network": network,
        "has_compiler": linking.has_compiler(),
        **cuda,
    }


def _library_details() -> dict[str, str]:
    libinfo = getattr(importlib.import_module("tvm.support"), "libinfo", dict)  # 0.24 has none
    return {str(key): str(value) for key, value in libinfo().items()}


def _commit(details: dict[str, str]) -> str | None:
    commit = details.get("GIT_COMMIT_HASH", "")
    with contextlib.suppress(ImportError, AttributeError):
        commit = commit or importlib.import_module("tvm._version").__commit_id__ or ""
    found = re.fullmatch(r"g?([0-9a-f]{7,40})", commit)
    return found.group(1) if found else None


def _llvm_version(details: dict[str, str]) -> str | None:
    if details.get("LLVM_VERSION", "")[:1].isdigit():
        return details["LLVM_VERSION"]
    major = tvm.get_global_func("target.llvm_version_major", True)
    return str(major()) if major else None


def _packages() -> dict[str, str]:
    found = {}
    for entry in reversed(sys.path):
        for path in glob.glob(os.path.join(glob.escape(entry), "*.dist-info")):
            name, _, version = os.path.basename(path)[: -len(".dist-info")].partition("-")
            found[name.lower().replace("_", "-")] = version
    return found


def _fingerprint(packages: dict[str, str], scratch: str) -> str:
    """The fingerprint changes when a package, a loaded library or a file of TVM does."""
    state = hashlib.sha256(repr((sys.version, sorted(packages.items()))).encode())
    # The probe's own source and the simulator are unpacked anew each time.
    for path in sorted({path for path in _watched_files() if not path.startswith(scratch)}):
        with contextlib.suppress(OSError):
            status = os.stat(path)
            state.update(repr((path, status.st_size, status.st_mtime_ns)).encode())
    return state.hexdigest()[:32]


def _watched_files() -> Iterator[str]:
    with open("/proc/self/maps", errors="replace") as maps:
        yield from (line[line.index("/") :].rstrip() for line in maps if ".so" in line and "/" in line)
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str):
            yield path
    for folder, subfolders, names in os.walk(capture.TVM_FOLDER):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        yield from (os.path.join(folder, name) for name in names)
