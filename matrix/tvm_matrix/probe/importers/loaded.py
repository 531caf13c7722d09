"""An importer returns a program in one of these three forms."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from ..protocol import Observation


class Loaded(NamedTuple):
    # The frontend's `compile_module` takes this.
    module: Any = None
    output_count: int | None = None
    # The importer kept these as parameters, so each run takes them after the inputs.
    weights: dict[str, Any] | None = None
    # A program that compiles and runs itself has this instead. It takes the target and the device.
    run: Callable[[Any, Any], Any] | None = None
    # A program that does everything itself has only this, which starts it.
    whole: Callable[[], Observation] | None = None
