"""The commands that make a report and keep it: run, report and archive."""

from pathlib import Path
from typing import Annotated

import typer

from tvm_matrix.cli.options import keywords, with_run_options
from tvm_matrix.errors import EXIT_BROKEN
from tvm_matrix.options import RunOptions


@with_run_options
def run(
    options: RunOptions,
    recorded: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Also show these releases' published results, or all."),
    ] = None,
) -> None:
    """Run cases on TVM builds, and write the matrix."""
    from tvm_matrix.interface import running
    from tvm_matrix.render.saved_table import print_saved
    from tvm_matrix.render.speed_table import print_speeds
    from tvm_matrix.render.terminal import TerminalProgress, print_summary

    with TerminalProgress() as progress:
        results = running.run(recorded=recorded, progress=progress, **keywords(options))
    print_summary(results)
    print_speeds(results)
    print_saved(results)
    typer.echo(f"{len(results.cells)} cells, {progress.ran} run now. Open {options.out / 'index.html'}")
    if any(cell.outcome == "broken" for cell in results.cells):
        raise typer.Exit(EXIT_BROKEN)


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]) -> None:
    """Judge stored observations again, and write results.json and the site. Needs no TVM."""
    from tvm_matrix.output.report import redraw_report
    from tvm_matrix.render.terminal import print_summary
    from tvm_matrix.results.opening import load_report

    result = load_report(folder)
    redraw_report(folder, result)
    print_summary(result.results)
    typer.echo(f"Open {folder / 'index.html'}")


def archive(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    into: Annotated[Path, typer.Option(metavar="DIR", help="The archive.")] = Path("reports/published"),
    keep_earlier: Annotated[
        bool, typer.Option("--keep-earlier", help="Keep the cells of a build's earlier installs, marked so.")
    ] = False,
) -> None:
    """Add runs to a compact archive that holds no path of this machine."""
    from tvm_matrix.comparing.notes import count
    from tvm_matrix.results.archive import add_to_archive

    record, dropped, size = add_to_archive(into, folders, keep_earlier)
    for build, cells in sorted(dropped.items()):
        typer.echo(f"Dropped {count(cells, 'cell')} of {build}, whose install or case has changed.")
    typer.echo(f"{into}: {len(record.builds)} builds, {len(record.observations)} cells, {size / 1e6:.1f} MB")
