"""What an importer gives."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from ..protocol import Observation


class Loaded(NamedTuple):
    # As the frontend's `compile_module` takes it.
    module: Any = None
    output_count: int | None = None
    # In place of `module`, for a program that compiles and runs itself. Takes the target and the device.
    run: Callable[[Any, Any], Any] | None = None
    # In place of all the above, for a program that does everything itself. It has not begun yet.
    whole: Callable[[], Observation] | None = None
