"""Imports a case's relay.py or relax.py, which builds a program in that IR."""

from __future__ import annotations

import inspect
from typing import Any, cast

from ..frontends import FRONTENDS
from ..protocol import Job, PythonProgram
from ..stages import Stages
from .loaded import Loaded
from .sources import load_source, write_importable


def warm_up() -> None:
    """TVMScript asks for the stack, and the first such call looks up the file of every loaded module."""
    inspect.stack()


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    frontend = job["frontend"]
    stages.enter("import")
    program = cast(PythonProgram, job["program"])
    if program["beside"]:
        write_importable(program["beside"])
    source = load_source(f"{frontend}.py", program["sources"][frontend])
    built = source.build()
    if hasattr(source, "run"):
        return Loaded(run=lambda target, device: source.run(built, list(inputs.values()), target, device))
    return Loaded(FRONTENDS[frontend].as_module(built))
