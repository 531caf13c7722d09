"""Lets a cell be judged against another run of its own program, in place of stored outputs."""

from __future__ import annotations

from typing import Any, Callable

from .arrays import encode_outputs
from .stages import Stages


def run_reference(
    stages: Stages, run: Callable[[], Any], error: list[dict[str, float]] | None = None
) -> None:
    """Expect the outputs that `run` returns. If it raises, crashes or hangs, the cell has no verdict.

    `error` says how far rounding alone has moved each output, where that is known.
    """
    with stages.in_reference():
        stages.reference = {"reference": encode_outputs(run(), None), "reference_error": error or []}
