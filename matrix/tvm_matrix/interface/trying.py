"""`try_model`."""

from collections.abc import Iterable, Mapping
from typing import Unpack

from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Names, Options, Place, names, path, paths, run_options
from tvm_matrix.options import UNINSTALLABLE, split_list
from tvm_matrix.runner.progress import Progress
from tvm_matrix.triage.report.tried import Tried as Tried


def try_model(
    file: Place | Iterable[Place],
    *,
    out: Place | None = None,
    inputs: Place | None = None,
    dims: Mapping[str, int] | Iterable[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    variants: bool = False,
    save: Place | None = None,
    report: str | None = None,
    budget: float = 120,
    packages: Names = None,
    static: bool = False,
    recorded: Names | bool = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Tried:
    """Run models or scripts on TVM builds. With `out`, also write the report and reproducers there."""
    # Late, because these import onnx, which the other functions do without.
    from tvm_matrix.results.operator_evidence import without_a_binary
    from tvm_matrix.results.published import choose_recorded
    from tvm_matrix.triage.question import Question
    from tvm_matrix.triage.trying import Extras, try_file

    sizes = [f"{name}={size}" for name, size in dims.items()] if isinstance(dims, Mapping) else dims
    if not (files := paths(file)):
        raise BadInput("Give at least one file.")
    given = (path(inputs), names("dims", sizes), rtol, atol)
    question = Question(
        files[0], run_options(options), *given, files[1:], names("packages", packages), static
    )
    terms = [UNINSTALLABLE] * recorded if isinstance(recorded, bool) else names("recorded", recorded)
    terms = split_list("--recorded", terms)
    releases = without_a_binary() if terms == [UNINSTALLABLE] else choose_recorded(terms)
    extras = Extras(path(out), variants, path(save), report, budget, releases)
    return try_file(question, extras, progress or Progress())
