"""A script, which does everything itself."""

from __future__ import annotations

import runpy
import sys
from typing import Any

from ..protocol import Job
from ..stages import Stages
from .sources import write_source


def warm_up() -> None:
    pass


def load(job: Job, inputs: dict[str, Any], stages: Stages) -> None:
    sys.argv = [write_source("script.py", job["program"]["sources"][job["frontend"]])]
    stages.enter("run")
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise
