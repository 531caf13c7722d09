"""Finds out what this build can do with CUDA on this machine."""

from __future__ import annotations

from ..protocol import CudaSupport
from . import simulator
from .card import Card, first_card
from .compiler import Compiler, find_compiler


def examine() -> CudaSupport:
    missing = whats_missing(has_gpu=False)
    compiler = None if missing else find_compiler()
    card = None if simulator.is_loaded() else first_card()
    obstacle = _obstacle(card, compiler) if card and compiler else None
    usable = None if obstacle else card
    return {
        "gpu": usable.name if usable else None,
        "gpu_arch": usable.architecture if usable else None,
        "driver": usable.driver if usable else None,
        "gpu_unusable": obstacle,
        "cuda_missing": missing,
        "cuda_compiler": str(compiler) if compiler else None,
        "simulator_loaded": simulator.is_loaded(),
    }


def whats_missing(has_gpu: bool) -> str | None:
    """Says why this installation cannot take CUDA cells, if it cannot. With `has_gpu`, they must run too."""
    import tvm

    if not tvm.get_global_func("target.build.cuda", True):
        return "This build has no CUDA code generator. Attach one that was made with USE_CUDA=ON."
    if not find_compiler():
        return (
            "This build has no CUDA compiler. Put nvcc on the PATH, or from 0.23 on install NVRTC's wheels."
        )
    if has_gpu and not any(tvm.get_global_func(f"device_api.{name}", True) for name in ("cuda", "gpu")):
        return "This build has no CUDA runtime, or cannot load it."
    return None


def _obstacle(card: Card, compiler: Compiler) -> str | None:
    """Says why the build cannot use the card."""
    if card.cuda_major < compiler.version[0]:
        needed = f"CUDA {compiler.version[0]}"
        return f"The driver is {card.driver}, and this build's {compiler} needs one for {needed} or later."
    if not compiler.supports(card.architecture):
        return f"The {card.name} is {card.architecture}, which this build's {compiler} cannot compile for."
    return whats_missing(has_gpu=True)
