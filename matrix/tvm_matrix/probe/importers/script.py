"""A script does everything itself. The script of a report is watched as it runs."""

from __future__ import annotations

from typing import Any, cast

from ..protocol import Job, Observation, ScriptProgram
from ..stages import Stages
from ..watching import session
from .loaded import Loaded
from .sources import main_module, run_module, write_importable


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> Loaded:
    program = cast(ScriptProgram, job["program"])
    source, script = program["sources"][job["frontend"]], program["script"]

    def run() -> Observation:
        if script:
            return session.observe(job, script, source, stages)
        if program["beside"]:
            write_importable(program["beside"])
        module, code = main_module("script.py", source)
        stages.enter("run")
        run_module(module, code)
        return {"ending": "returned"}

    return Loaded(whole=run)
