"""This module measures how far correct implementations of a model lie apart. Call it through `Isolated`."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx

from tvm_matrix.judge.numeric import errors, is_float, magnitudes
from tvm_matrix.model import Noise
from tvm_matrix.onnx_tools.runtimes import bounded_memory, open_session
from tvm_matrix.onnx_tools.shaking import shaken

_SHAKEN_RUNS = 3
# A few runs do not show the worst one.
_MARGIN = 2
Arrays: TypeAlias = Mapping[str, Any]


def measure_noise(model: onnx.ModelProto, draws: Sequence[Arrays], rtol: float) -> list[tuple[Noise, ...]]:
    """Returns the noise of each output in each draw, or nothing if the shaken model does not run."""
    with contextlib.suppress(Exception), bounded_memory(model):
        noise = [[Noise() for _ in model.graph.output] for _ in draws]
        if (rewritten := shaken(model, draws[0])) is not None:
            plain = [outputs for _, outputs in _runs(open_session(model), draws, 1)]
            for draw, outputs in _other_runs(model, rewritten, draws):
                noise[draw] = [
                    _widened(known, wanted, got, rtol)
                    for known, wanted, got in zip(noise[draw], plain[draw], outputs, strict=True)
                ]
        return list(map(tuple, noise))
    return []


def _widened(known: Noise, wanted: Any, got: Any, rtol: float) -> Noise:
    if not isinstance(wanted, np.ndarray) or wanted.shape != got.shape:
        return known
    seen = _spread(wanted, got, rtol)
    return Noise(largest=max(seen.largest, known.largest), mean=max(seen.mean, known.mean))


def _other_runs(
    model: onnx.ModelProto, rewritten: onnx.ModelProto, draws: Sequence[Arrays]
) -> Iterator[tuple[int, list[Any]]]:
    yield from _runs(open_session(rewritten), draws, _SHAKEN_RUNS)
    # An optimisation that fails says nothing of the noise.
    with contextlib.suppress(Exception):
        yield from _runs(open_session(model, optimised=True), draws, 1)


def _runs(session: Any, draws: Sequence[Arrays], times: int) -> Iterator[tuple[int, list[Any]]]:
    return (
        (draw, session.run(None, dict(inputs))) for draw, inputs in enumerate(draws) for _ in range(times)
    )


def _spread(wanted: Any, got: Any, rtol: float) -> Noise:
    off = errors(wanted, got)
    off = np.where(np.isfinite(off), off, 0)
    if not off.any():
        return Noise()
    if not is_float(wanted):
        # A tie moves a rounded value by 1, but an index by any amount.
        return Noise(
            largest=1 if off.max() == 1 else _MARGIN * float(off.max()), mean=_MARGIN * float(off.mean())
        )
    # What the relative tolerance covers of the large values must not loosen the small ones.
    largest = np.maximum(_MARGIN * off - rtol * magnitudes(wanted), 0).max()
    return Noise(largest=float(largest), mean=_MARGIN * float(off.mean())) if largest else Noise()
