"""The commands that make a report and keep it: run, report and archive."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from matrix.cli.options import RunOptions, split_list, with_run_options
from matrix.errors import EXIT_BROKEN, BadInput


@with_run_options
def run(
    options: RunOptions,
    recorded: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Also show these releases' published results, or all."),
    ] = None,
) -> None:
    """Run cases on TVM builds, and write the matrix."""
    from matrix.analysis.recorded import choose_recorded, with_recorded
    from matrix.analysis.reports import report_of
    from matrix.render.folder import claim_folder, update_report
    from matrix.render.terminal import TerminalProgress, print_summary
    from matrix.runner.lab import Lab
    from matrix.runner.plan import plan

    settings, builds, shard = options.settings(), options.builds(), options.selected_shard()
    frontends, targets = options.frontends(), options.targets()
    shown = choose_recorded(split_list("--recorded", recorded))
    tasks = plan(options.selected_cases(), [build.id for build in builds], frontends, targets)
    if not tasks:
        raise BadInput(f"No selected case runs on {' or '.join(frontends)} with {' or '.join(targets)}.")
    claim_folder(options.out)
    with TerminalProgress() as progress, Lab(builds, settings, progress) as lab:
        record = with_recorded(lab.record(tasks, shard), shown)
    results = update_report(options.out, record, report_of)
    print_summary(results)
    typer.echo(f"{len(results.cells)} cells, {progress.ran} run now. Open {options.out / 'index.html'}")
    if any(cell.outcome == "broken" for cell in results.cells):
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


def archive(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    into: Annotated[Path, typer.Option(metavar="DIR", help="The archive.")] = Path("reports/published"),
) -> None:
    """Add runs to a compact archive that holds no path of this machine."""
    from matrix.analysis.archive import COMPRESSION_LEVEL, archived, check_same_installs
    from matrix.analysis.notes import count
    from matrix.render.folder import writing_to
    from matrix.store.folder import RECORD_FILE, read_record, write_record

    runs = {folder: read_record(folder) for folder in folders}
    check_same_installs(runs)
    with writing_to(into):
        record = read_record(into) if (into / RECORD_FILE).exists() else None
        before = set(record.observations if record else ())
        for added in runs.values():
            record = archived(record, added)
        assert record
        write_record(into, record, COMPRESSION_LEVEL)
    dropped = Counter(key.build for key in before - record.observations.keys())
    for build, cells in sorted(dropped.items()):
        typer.echo(f"Dropped {count(cells, 'cell')} of {build}, whose install or case has changed.")
    size = (into / RECORD_FILE).stat().st_size / 1e6
    typer.echo(
        f"{into / RECORD_FILE}: {len(record.builds)} builds, {len(record.observations)} cells, {size:.1f} MB"
    )
