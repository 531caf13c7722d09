"""Chooses between NVRTC and nvcc, and runs it through TVM, so that the flags are TVM's own."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import inspect
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from ..stages import Unavailable

_NVRTC = "cuda.bindings.nvrtc"
# From this version on, NVRTC initialises the driver for its cache, after which no fork can use CUDA.
_FIRST_NVRTC_WITH_CACHE = (12, 9)


class Binary(NamedTuple):
    """The PTX and the cubin come from one compilation, so only what assembles is simulated."""

    ptx: bytes
    cubin: bytes


class Compiler(NamedTuple):
    name: str
    version: tuple[int, ...]
    # As numbers, such as 80. Empty if it will not say.
    architectures: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}"

    def supports(self, architecture: str) -> bool:
        return not self.architectures or int(re.sub(r"\D", "", architecture)) in self.architectures


@functools.lru_cache(maxsize=None)
def find_compiler() -> Compiler | None:
    """Returns the compiler that this release uses by default or, if that is not installed, the other."""
    choice = inspect.signature(_tvm_compile()).parameters.get("compiler")
    if choice is None:
        return _find_nvcc()
    if choice.default == "nvrtc":
        return _find_nvrtc() or _find_nvcc()
    return _find_nvcc() or _find_nvrtc()


def _chosen_compiler() -> Compiler | None:
    """A script may ask for the other compiler, whose flags differ, in the way that TVM offers."""
    asked = os.environ.get("TVM_CUDA_COMPILE_MODE", "").lower()
    if asked not in ("nvcc", "nvrtc") or "compiler" not in inspect.signature(_tvm_compile()).parameters:
        return find_compiler()
    compiler = _find_nvcc() if asked == "nvcc" else _find_nvrtc()
    if compiler is None:
        raise Unavailable(f"The script asks for {asked}, which this build does not have.")
    return compiler


def compile_source(source: str, architecture: str, headers: str | None = None) -> Binary:
    """`headers` is a folder that NVRTC searches before its own."""
    compiler, tvm_compile = _chosen_compiler(), _tvm_compile()
    assert compiler
    if "compiler" in inspect.signature(tvm_compile).parameters:
        tvm_compile = functools.partial(tvm_compile, compiler=compiler.name.lower())
    with _nvrtc_watched(compiler, headers) if compiler.name == "NVRTC" else _nvcc_watched() as (options, ptx):
        # By position, as the second was renamed. 0.7 and 0.8 cannot take the architecture from the target.
        cubin = tvm_compile(source, "cubin", architecture, options)
    return Binary(ptx[0] if ptx else bytes(tvm_compile(source, "ptx", architecture)), bytes(cubin))


@contextlib.contextmanager
def _nvcc_watched() -> Iterator[tuple[list[str], list[bytes]]]:
    """Yields further options for nvcc, and a list that holds the PTX afterwards."""
    ptx: list[bytes] = []
    with tempfile.TemporaryDirectory() as folder:
        yield ["--keep", "--keep-dir", folder], ptx
        ptx.extend(path.read_bytes() for path in Path(folder).glob("*.ptx"))


@contextlib.contextmanager
def _nvrtc_watched(compiler: Compiler, headers: str | None) -> Iterator[tuple[list[str], list[bytes]]]:
    """Yields the same for NVRTC, whose call is patched since TVM puts our options last and frees the PTX."""
    nvrtc: Any = importlib.import_module(_NVRTC)
    compile_program = nvrtc.nvrtcCompileProgram
    ptx: list[bytes] = []

    def compile_and_keep_ptx(program: Any, _: int, options: list[bytes]) -> Any:
        options = [f"-I{headers}".encode(), *options] if headers else options
        result = compile_program(program, len(options), options)
        if result[0] == nvrtc.nvrtcResult.NVRTC_SUCCESS:
            text = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
            nvrtc.nvrtcGetPTX(program, text)
            ptx.append(bytes(text))
        return result

    nvrtc.nvrtcCompileProgram = compile_and_keep_ptx
    try:
        yield ["--no-cache"] if compiler.version >= _FIRST_NVRTC_WITH_CACHE else [], ptx
    finally:
        nvrtc.nvrtcCompileProgram = compile_program


def _tvm_module() -> Any:
    moved = hasattr(importlib.import_module("tvm.support"), "__path__")
    moved = moved and importlib.util.find_spec("tvm.support.nvcc") is not None
    return importlib.import_module("tvm.support.nvcc" if moved else "tvm.contrib.nvcc")


def _tvm_compile() -> Any:
    return _tvm_module().compile_cuda


def _find_nvrtc() -> Compiler | None:
    try:
        nvrtc = importlib.import_module(_NVRTC)
        _, *version = nvrtc.nvrtcVersion()
        _tvm_module().find_cuda_path()
    except (ImportError, RuntimeError):
        return None
    return Compiler("NVRTC", tuple(version), tuple(nvrtc.nvrtcGetSupportedArchs()[1]))


def _find_nvcc() -> Compiler | None:
    release = re.search(r"release (\d+)\.(\d+)", _ask_nvcc("--version")) if shutil.which("nvcc") else None
    if not release:
        return None
    architectures = re.findall(r"compute_(\d+)", _ask_nvcc("--list-gpu-arch"))
    return Compiler("nvcc", tuple(map(int, release.groups())), tuple(map(int, architectures)))


def _ask_nvcc(option: str) -> str:
    return subprocess.run(["nvcc", option], capture_output=True, text=True, check=False).stdout
