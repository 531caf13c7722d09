"""The try command."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tvm_matrix.cli.options import keywords, with_run_options
from tvm_matrix.cli.triage_options import Atol, Dims, Inputs, Packages, Rtol, Static
from tvm_matrix.errors import EXIT_BAD_INPUT, EXIT_BROKEN
from tvm_matrix.options import RunOptions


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
    from tvm_matrix.interface.trying import try_model
    from tvm_matrix.render.speed_table import print_speeds
    from tvm_matrix.render.terminal import TerminalProgress
    from tvm_matrix.triage.report.tables import print_versions

    with TerminalProgress() as progress:
        tried = try_model(
            file,
            inputs=inputs,
            dims=dims,
            rtol=rtol,
            atol=atol,
            variants=variants,
            save=save,
            report=report,
            budget=budget,
            packages=packages,
            static=static,
            recorded=recorded,
            progress=progress,
            **keywords(options),
        )
    print_versions(tried.results)
    print_speeds(tried.results)
    for title, text, _ in tried.printed:
        typer.echo(f"\n{title}:\n{textwrap.indent(text, '    ')}")
    typer.echo("\n".join(["", tried.sentence, "", *tried.remarks]))
    written = (path.relative_to(options.out) for path in tried.files)
    names = dict.fromkeys(f"{path.parts[0]}/" if path.parent.name else path.name for path in written)
    typer.echo(f"Wrote {', '.join(names)}. Open {options.out / 'index.html'}")
    if save:
        typer.echo(f"Saved the case in {save}. Run it with: tvm-matrix run {_rerun_arguments(save)}")
    if any(cell.outcome == "broken" for cell in tried.cells):
        raise typer.Exit(EXIT_BROKEN)
    if tried.left_out:
        raise typer.Exit(EXIT_BAD_INPUT)


def _rerun_arguments(folder: Path) -> str:
    import shlex

    from tvm_matrix.suites.discover import user_folders

    return shlex.join(["--cases", str(folder), "--suite", user_folders(folder)[0].suite])
