"""Measures eager PyTorch's own rounding, against the same module in float64."""

from __future__ import annotations

import contextlib
import copy
from typing import Any

import numpy as np


def eager_error(model: Any, inputs: dict[str, Any], reference: list[Any]) -> list[dict[str, float]]:
    """Returns the rounding error of each output, or nothing if the module does not run in float64."""
    import torch

    try:
        tensors = [torch.from_numpy(array.copy()) for array in inputs.values()]
        double = copy.deepcopy(model).double()
        with torch.no_grad(), _widening(torch):
            wide = double(*(t.double() if t.is_floating_point() else t for t in tensors))
        outputs = wide if isinstance(wide, (tuple, list)) else [wide]
        return [_error(own, precise) for own, precise in zip(reference, outputs)]
    except Exception:
        return []


def _widening(torch: Any) -> Any:
    """Returns a context that also widens weights in global variables, which `double()` does not reach."""
    mode: Any = getattr(getattr(torch, "overrides", None), "TorchFunctionMode", None)
    if mode is None:
        return contextlib.nullcontext()

    def widened(value: Any) -> Any:
        return value.double() if isinstance(value, torch.Tensor) and value.dtype == torch.float32 else value

    class Widening(mode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            named = {name: widened(value) for name, value in (kwargs or {}).items()}
            return function(*map(widened, args), **named)

    return Widening()


def _error(own: Any, precise: Any) -> dict[str, float]:
    if own is None or own.dtype.kind != "f" or not own.size:
        return {}
    with np.errstate(all="ignore"):
        off = np.abs(own - precise.numpy())
    off = np.where(np.isfinite(off), off, 0)
    # More than this is no rounding: the module draws random numbers, keeps state or lies on a tie.
    if off.max() > 1000 * np.finfo(own.dtype).eps * np.abs(own[np.isfinite(own)]).max(initial=0):
        return {}
    return {"largest": float(off.max()), "mean": float(off.mean())}
