"""This module takes the arguments that `try_model`, `bisect` and `reduce` share."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Names, Options, Place, Places, names, path, paths, run_options
from tvm_matrix.programs.subject import ProgramFlags
from tvm_matrix.runner.progress import Progress
from tvm_matrix.triage.intake.question import Question


class ProgramOptions(Options, total=False):
    """The options of `run`, and those that say how to feed and judge the user's program."""

    inputs: Place | None
    dims: Mapping[str, int] | Iterable[str] | None
    rtol: float | None
    atol: float | None
    packages: Names
    static: bool
    progress: Progress | None


def question_of(file: Places, options: ProgramOptions) -> Question:
    if not (files := paths(file)):
        raise BadInput("Give at least one file.")
    rest: dict[str, Any] = dict(options)
    dims = rest.pop("dims", None)
    sizes = [f"{name}={size}" for name, size in dims.items()] if isinstance(dims, Mapping) else dims
    progress = rest.pop("progress", None) or Progress()
    flags = ProgramFlags(
        inputs=path(rest.pop("inputs", None)),
        dims=names("dims", sizes),
        rtol=rest.pop("rtol", None),
        atol=rest.pop("atol", None),
        packages=names("packages", rest.pop("packages", None)),
        static=rest.pop("static", False),
    )
    return Question(files, run_options(cast(Options, rest)), progress, flags)
