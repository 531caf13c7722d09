"""The commands that make a report and keep it: run, report and archive."""

from pathlib import Path
from typing import Annotated

import typer

from tvm_matrix.cli.options import with_run_options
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
    from tvm_matrix.results.saved_tables import saved_tables

    with TerminalProgress() as progress:
        verdicts = running.run_matrix(options, options.out, recorded or [], progress).verdicts
    print_summary(verdicts)
    print_speeds(verdicts.results(verdicts.cells(lambda brief: brief.timed)))
    print_saved(saved_tables(verdicts))
    typer.echo(f"{len(verdicts)} cells, {progress.ran} run now. Open {options.out / 'index.html'}")
    if verdicts.total("broken"):
        raise typer.Exit(EXIT_BROKEN)


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]) -> None:
    """Judge stored observations again, and write results.json and the site. Needs no TVM."""
    from tvm_matrix.output.report import redraw_report
    from tvm_matrix.render.terminal import print_summary

    print_summary(redraw_report(folder).verdicts)
    typer.echo(f"Open {folder / 'index.html'}")


def archive(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    into: Annotated[Path, typer.Option(metavar="DIR", help="The archive.")] = Path("reports/published"),
    keep_earlier: Annotated[
        bool, typer.Option("--keep-earlier", help="Keep the cells of a build's earlier installs, marked so.")
    ] = False,
) -> None:
    """Add runs to a compact archive that holds no path of this machine."""
    from tvm_matrix.output.report import write_archive
    from tvm_matrix.results.archive import archived, open_archive, open_runs
    from tvm_matrix.store.replacing_results import extending_results
    from tvm_matrix.wording import count

    runs = open_runs(folders, keep_earlier)
    with extending_results(into, "archive") as folder:
        matrix, dropped = archived(open_archive(into), runs, keep_earlier)
        size = write_archive(folder, matrix)
    for build, cells in sorted(dropped.items()):
        typer.echo(f"Dropped {count(cells, 'cell')} of {build}, whose install or case has changed.")
    typer.echo(f"{into}: {len(matrix.builds)} builds, {len(matrix.verdicts)} cells, {size / 1e6:.1f} MB")
