"""Imports a case's module.py, which builds a PyTorch module. Only such a cell imports torch."""

from __future__ import annotations

from typing import Any, cast

from ..protocol import Job, TorchProgram
from ..reference import run_reference
from ..stages import Stages, Unavailable
from .loaded import Loaded
from .sources import load_source, write_importable


def warm_up() -> None:
    from . import torch_routes

    torch_routes.warm_up()


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    from ..watching import session
    from . import torch_routes

    program = cast(TorchProgram, job["program"])
    source, script = program["sources"][job["frontend"]], program["script"]
    if program["beside"]:
        write_importable(program["beside"])
    if script:
        session.furnish(script)
    if script and script["capture"] is not None:
        module = session.captured_module(script, source)
    else:
        module = torch_routes.build_module(load_source("module.py", source))
    try:
        prepared = torch_routes.prepare(module, inputs, program["route"])
    except torch_routes.NotCaptured as error:
        # A case names its route. `try` chose this one, and few modules suit them all.
        raise (Unavailable(str(error)[:400]) if script else error) from None
    run_reference(stages, lambda: prepared.reference, prepared.reference_error)
    stages.enter("import")
    return Loaded(prepared.into_tvm())
