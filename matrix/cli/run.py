"""The commands that make a report: run and report."""

from pathlib import Path
from typing import Annotated

import typer

from matrix.cli.options import RunOptions, with_run_options
from matrix.errors import EXIT_BROKEN, BadInput


@with_run_options
def run(options: RunOptions) -> None:
    """Run cases on TVM builds, and write the matrix."""
    from matrix.analysis.reports import report_of
    from matrix.render.folder import claim_folder, write_report
    from matrix.render.terminal import TerminalProgress, print_summary
    from matrix.runner.lab import Lab
    from matrix.runner.plan import plan

    settings, builds, shard = options.settings(), options.builds(), options.selected_shard()
    frontends, targets = options.frontends(), options.targets()
    tasks = plan(options.selected_cases(), [build.id for build in builds], frontends, targets)
    if not tasks:
        raise BadInput(f"No selected case runs on {' or '.join(frontends)} with {' or '.join(targets)}.")
    claim_folder(options.out)
    with TerminalProgress() as progress, Lab(builds, settings, progress) as lab:
        result = report_of(lab.record(tasks, shard))
    write_report(options.out, result)
    print_summary(result.results)
    typer.echo(
        f"{len(result.results.cells)} cells, {progress.ran} run now. Open {options.out / 'index.html'}"
    )
    if any(cell.outcome == "broken" for cell in result.results.cells):
        raise typer.Exit(EXIT_BROKEN)


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]) -> None:
    """Judge stored observations again, and write results.json and the site. Needs no TVM."""
    from matrix.analysis.reports import load_report
    from matrix.render.folder import write_report
    from matrix.render.terminal import print_summary

    result = load_report(folder)
    write_report(folder, result, with_record=False)
    print_summary(result.results)
    typer.echo(f"Open {folder / 'index.html'}")
