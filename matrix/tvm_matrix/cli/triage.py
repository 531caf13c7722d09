"""These are the commands for the user's own programs: try, bisect and reduce.

Their parameters have the names of those of the Python interface, so each passes on what it was given.
"""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tvm_matrix.cli.options import keywords, with_run_options, with_untimed_run_options
from tvm_matrix.errors import EXIT_BAD_INPUT, EXIT_BROKEN
from tvm_matrix.options import RunOptions
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB

_MAX_PRINTED_NODES = 20
File = Annotated[
    Path, Argument(metavar="FILE", help="An ONNX model, a script, an issue's text, or an archive of one.")
]
Inputs = Annotated[
    Path | None,
    Option(metavar="PATH", help="The inputs, as .npz, .npy, .pb or a folder. Default: generated."),
]
Dims = Annotated[
    list[str] | None, Option("--dim", metavar="NAME=SIZE", help="The size to feed for a symbolic dimension.")
]
Rtol = Annotated[float | None, Option(metavar="X", help="Relative tolerance. Default: 1e-4.")]
Atol = Annotated[float | None, Option(metavar="X", help="Absolute tolerance. Default: 1e-5.")]
Packages = Annotated[
    list[str] | None, Option("--with", metavar="PACKAGE", help="A package that the script needs. May repeat.")
]
Static = Annotated[bool, Option("--static", help="Give TVM the sizes of symbolic dimensions.")]


@with_run_options
def try_(
    file: Annotated[
        list[Path], Argument(metavar="FILE...", help="Models, scripts, issues' texts, archives or folders.")
    ],
    options: RunOptions,
    inputs: Inputs = None,
    dims: Dims = None,
    rtol: Rtol = None,
    atol: Atol = None,
    variants: Annotated[
        bool, Option("--variants", help="Retry with concrete shapes, other opsets and constant inputs.")
    ] = False,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Write it as a case, in this new folder.")
    ] = None,
    report: Annotated[str | None, Option(metavar="URL", help="The public report, for --save.")] = None,
    budget: Annotated[
        float, Option(metavar="SECONDS", help="For nodes at fault, variants and reproducers.")
    ] = 120,
    packages: Packages = None,
    static: Static = False,
    recorded: Annotated[
        list[str] | None,
        Option(
            metavar="[LIST]",
            help="Quote the published tests of the model's operators on these releases. "
            "Alone: on those that have no binary.",
        ),
    ] = None,
) -> None:
    """Run models or scripts on TVM builds, and say where they fail."""
    given = _keywords(locals())
    from tvm_matrix.interface.trying import try_model
    from tvm_matrix.render.speed_table import print_speeds
    from tvm_matrix.render.terminal import TerminalProgress
    from tvm_matrix.render.triage.tables import print_versions
    from tvm_matrix.suites.discover import user_folders

    with TerminalProgress() as progress:
        tried = try_model(**given, progress=progress)
    print_versions(tried.results)
    print_speeds(tried.results)
    for title, text, _ in tried.printed:
        typer.echo(f"\n{title}:\n{textwrap.indent(text, '    ')}")
    typer.echo("\n".join(["", tried.sentence, "", *tried.remarks]))
    written = (path.relative_to(options.out) for path in tried.files)
    names = dict.fromkeys(f"{path.parts[0]}/" if path.parent.name else path.name for path in written)
    typer.echo(f"Wrote {', '.join(names)}. Open {options.out / 'index.html'}")
    if save:
        again = shlex.join(["--cases", str(save), "--suite", user_folders(save)[0].suite])
        typer.echo(f"Saved the case in {save}. Run it with: tvm-matrix run {again}")
    if any(cell.outcome == "broken" for cell in tried.cells):
        raise typer.Exit(EXIT_BROKEN)
    if tried.left_out:
        raise typer.Exit(EXIT_BAD_INPUT)


@with_untimed_run_options
def bisect(
    file: File,
    options: RunOptions,
    inputs: Inputs = None,
    dims: Dims = None,
    rtol: Rtol = None,
    atol: Atol = None,
    repo: Annotated[
        Path | None, Option(metavar="DIR", help="Bisect the commits of this git checkout.")
    ] = None,
    old: Annotated[str | None, Option(metavar="REF", help="The older commit, tag or branch.")] = None,
    new: Annotated[str | None, Option(metavar="REF", help="The newer one. Default: HEAD.")] = None,
    build_command: Annotated[
        str | None, Option(metavar="COMMAND", help="Builds a commit. The shell runs it in a clone.")
    ] = None,
    python: Annotated[
        Path | None, Option(metavar="PATH", help="The Python that then imports TVM, from the clone's root.")
    ] = None,
    pythonpath: Annotated[
        Path | None, Option(metavar="DIR", help="The PYTHONPATH that it needs, from the clone's root.")
    ] = None,
    dockerfile: Annotated[
        Path | None, Option(metavar="FILE", help="Builds the commit TVM_REF. Default: matrix.toml's.")
    ] = None,
    packages: Packages = None,
    static: Static = False,
) -> None:
    """Find the release or commit in which a failure began or was fixed."""
    given = _keywords(locals())
    from tvm_matrix.interface.searching import bisect
    from tvm_matrix.render.terminal import TerminalProgress

    with TerminalProgress() as progress:
        bisected = bisect(**given, progress=progress)
    typer.echo(bisected.text)
    answered = {one.change.kind for one in bisected.found} - {"unknown"}
    if "none" in answered and not (repo or options.tvm):
        typer.echo("Those were the default builds. --tvm all looks further.")
    typer.echo(f"Tried {len(bisected.results.builds)} builds. Open {options.out / 'index.html'}")
    # A commit that does not build or import is the history's fault, and was stepped around.
    if any(cell.outcome == "broken" for cell in bisected.results.cells) and not (repo and answered):
        raise typer.Exit(EXIT_BROKEN)
    if not answered:
        raise typer.Exit(EXIT_BAD_INPUT)


def reduce(
    file: Annotated[Path, Argument(metavar="FILE", help="An ONNX model, or a script that makes one.")],
    tvm: Annotated[str, Option(metavar="ID", help="The build on which it fails, or NAME=/path/to/python.")],
    frontend: Annotated[str, Option(metavar="NAME", help="relay or relax.")],
    output: Annotated[Path, Option(metavar="FILE.onnx", help="Its inputs go beside it, in FILE.inputs.npz.")],
    inputs: Inputs = None,
    dims: Dims = None,
    rtol: Rtol = None,
    atol: Atol = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="Then stop, with the best so far.")] = 600,
    target: Annotated[str, Option(metavar="cpu|cuda|cuda-sim", help="Where it fails.")] = "cpu",
    backend: Annotated[str, Option(metavar="auto|docker|local", help="What the build runs in.")] = "auto",
    base_image: Annotated[
        str | None, Option(metavar="IMAGE", help="A Debian-like image to build on.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For each model.")] = None,
    memory: Annotated[int, Option(metavar="MIB", min=1, help="For each model.")] = DEFAULT_MEMORY_MIB,
    no_cache: Annotated[bool, Option("--no-cache", help="Rerun models that were tried before.")] = False,
    packages: Packages = None,
    static: Static = False,
) -> None:
    """Shrink a failing ONNX model while it stays valid and fails in the same way."""
    given = dict(locals())
    from tvm_matrix.interface.searching import reduce
    from tvm_matrix.render.terminal import TerminalProgress

    with TerminalProgress() as progress:
        reduced = reduce(**given, progress=progress)
    if reduced.nodes <= _MAX_PRINTED_NODES and reduced.text:
        typer.echo(reduced.text)
    place = ["--tvm", tvm, "--frontend", reduced.cell.frontend, "--target", reduced.cell.target]
    typer.echo(f"Reduced {reduced.nodes_before} nodes to {reduced.nodes}, in {output}.")
    typer.echo(f"See it fail with: tvm-matrix {shlex.join([*reduced.arguments, *place])}")


def _keywords(parameters: dict[str, Any]) -> dict[str, Any]:
    """Spreads a command's `options` among its other parameters."""
    own = {name: value for name, value in parameters.items() if name != "options"}
    return own | keywords(parameters["options"])
