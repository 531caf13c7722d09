"""The options that try, bisect and reduce share."""

from __future__ import annotations

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from matrix.cli.options import RunOptions
from matrix.errors import BadInput
from matrix.runner.settings import Settings

if TYPE_CHECKING:
    from matrix.analysis.triage.subject import Subject
    from matrix.analysis.triage.trials import Line
    from matrix.runner.progress import Progress
    from matrix.suites.isolated import Isolated

File = Annotated[Path, Argument(metavar="FILE", help="An ONNX model, binary or text, or a Python script.")]
Inputs = Annotated[
    Path | None, Option(metavar="FILE.npz", help="Values for the model's inputs. Default: generated.")
]
Dims = Annotated[
    list[str] | None, Option("--dim", metavar="NAME=SIZE", help="The size to feed for a symbolic dimension.")
]
Rtol = Annotated[float | None, Option(metavar="X", help="Relative tolerance. Default: 1e-4.")]
Atol = Annotated[float | None, Option(metavar="X", help="Absolute tolerance. Default: 1e-5.")]


@dataclasses.dataclass(frozen=True)
class Question:
    """A file, with the options that say how to run it."""

    file: Path
    options: RunOptions
    inputs: Path | None
    dims: list[str] | None
    rtol: float | None
    atol: float | None

    @property
    def is_script(self) -> bool:
        return self.file.suffix.lower() == ".py"

    def subject(self, helper: Isolated, progress: Progress) -> Subject:
        subject = self._load(helper, progress)
        info = subject.case.info.model_copy(update={"selector": self.try_arguments()})
        return dataclasses.replace(subject, case=subject.case.model_copy(update={"info": info}))

    def try_arguments(self) -> tuple[str, ...]:
        given = [("--inputs", self.inputs), ("--rtol", self.rtol), ("--atol", self.atol)]
        pairs = [*given, *(("--dim", term) for term in self.dims or ())]
        return ("try", str(self.file), *(str(part) for pair in pairs if pair[1] is not None for part in pair))

    def _load(self, helper: Isolated, progress: Progress) -> Subject:
        from matrix.analysis.triage.subject import load_onnx, load_script

        options = self.options
        if options.suite or options.keyword or options.cases or options.shard:
            progress.say("--suite, -k, --cases and --shard have no effect on a single file.")
        for name, value in (("--rtol", self.rtol), ("--atol", self.atol)):
            check_amount(name, value)
        if not self.is_script:
            return load_onnx(helper, self.file, self.inputs, self.dims or (), self.rtol, self.atol)
        if self.inputs or self.dims or self.rtol is not None or self.atol is not None:
            raise BadInput("--inputs, --dim, --rtol and --atol are for models. A script brings its own.")
        return load_script(self.file, options.frontends())

    def settings(self, progress: Progress, runs_locally: bool) -> Settings:
        """`runs_locally`: some build is an install on this machine, whatever the backend."""
        settings = dataclasses.replace(self.options.settings(), keep_warm=True)
        if not self.is_script or settings.backend == "local":
            return settings
        if runs_locally:
            raise BadInput(
                f"{self.file} is code, and an install on this machine would run it outside a container. "
                "If you trust it, add --backend local."
            )
        progress.say("The script runs in a container. If you trust it, --backend local runs it without one.")
        return dataclasses.replace(settings, backend="docker")

    def lines(self, subject: Subject) -> list[Line]:
        from matrix.analysis.triage.trials import Line

        targets = self.options.targets() if self.options.target else ("cpu",)
        lines = [
            Line(frontend, target)
            for frontend in self.options.frontends()
            for target in targets
            if frontend in subject.case.info.frontends and target in subject.case.targets
        ]
        if not lines:
            raise BadInput("--target: a script chooses its own device, and is listed under cpu")
        return lines


def check_amount(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise BadInput(f"{option}: {value:g} is not a number from 0 up")
