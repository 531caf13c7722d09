"""Chooses the CUDA libraries that TVM will load. All of it must precede `import tvm`."""

from __future__ import annotations

import base64
import ctypes
import glob
import os
import sys
from pathlib import Path

from . import kernels, simulator


def prepare_libraries(scratch: str, simulator_files: dict[str, str]) -> None:
    """Show TVM the toolkit that came in wheels, and the simulator's libraries if they are given in base64."""
    # Where torch is installed, `import tvm` would otherwise have it initialise CUDA before we fork.
    os.environ.update(TVM_FFI_DISABLE_TORCH_C_DLPACK="1", PYTORCH_NVML_BASED_CUDA_CHECK="1")
    kernels.write_headers_in(os.path.join(scratch, "include"))
    toolkit = None if "CUDA_PATH" in os.environ else _toolkit_of_wheels()
    if toolkit:
        os.environ["CUDA_PATH"] = os.path.join(scratch, "cuda")
        os.makedirs(os.path.join(scratch, "cuda", "targets"))
        os.symlink(toolkit, os.path.join(scratch, "cuda", "targets", "x86_64-linux"))
    if simulator_files:
        _load_simulator(os.path.join(scratch, "simulator"), simulator_files)
    elif toolkit:
        # TVM's CUDA runtime needs this library, and does not look for it in wheels.
        for library in glob.glob(f"{glob.escape(toolkit)}/lib/libcudart.so.*"):
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)


def lacks_driver(error: BaseException) -> bool:
    """Whether `import tvm` failed because the build links a CUDA library that this machine lacks."""
    text = str(error)
    return "cannot open shared object file" in text and ("libcuda.so" in text or "libcudart.so" in text)


def _in_wheels(pattern: str) -> list[str]:
    return [path for entry in sys.path for path in glob.glob(f"{glob.escape(entry)}/nvidia/{pattern}")]


def _toolkit_of_wheels() -> str | None:
    toolkits = [os.path.dirname(os.path.dirname(path)) for path in _in_wheels("cu*/include/nvrtc.h")]
    return next((path for path in toolkits if os.path.exists(f"{path}/include/cuda_runtime.h")), None)


def _load_simulator(folder: str, simulator_files: dict[str, str]) -> None:
    os.mkdir(folder)
    for name, content in simulator_files.items():
        Path(folder, name).write_bytes(base64.b64decode(content))
    # For the programs that a case starts.
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("LD_LIBRARY_PATH")]))
    # torch needs functions that the simulator lacks. So NVIDIA's library answers to the name, as the first
    # that is loaded, and the simulator's functions displace its own, as the first that are global.
    for library in _in_wheels("*/lib/libcudart.so.*"):
        ctypes.CDLL(library)
    simulator.load([os.path.join(folder, name) for name in sorted(simulator_files)])
