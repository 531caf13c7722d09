"""The commands that work on results: merge, compare, check, accept and export."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tvm_matrix.errors import EXIT_BROKEN, BadInput, Broken
from tvm_matrix.options import DEFAULT_OUT

Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Baseline = Annotated[Path, Option(metavar="DIR", help="The results that were last accepted.")]
RerunCount = Annotated[
    int, Option("--reruns", metavar="N", min=0, max=100, help="Fresh reruns of each side of a change.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, max=1024, help="Reruns at once. Default: one a core.")
]
CaseRoots = Annotated[
    list[Path] | None, Option("--cases", metavar="DIR", help="Your own cases, if they have not run here.")
]


def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Results folders, in any order.")],
    out: Annotated[Path, Option(metavar="DIR", help="Receives the whole. May be one of the parts.")],
) -> None:
    """Join shards, or runs of different builds, into one matrix."""
    from tvm_matrix.comparing.gate import is_incomplete
    from tvm_matrix.output.report import extend_report, write_report
    from tvm_matrix.render.gate import gaps
    from tvm_matrix.render.notes.text import one_line
    from tvm_matrix.render.terminal import print_summary
    from tvm_matrix.results import merge as merging
    from tvm_matrix.results.opening import open_matrix

    matrix, lost = merging.merge([(str(folder), open_matrix(folder)) for folder in folders])
    if any(out.resolve() == part.resolve() for part in folders):
        extend_report(out, matrix)
    else:
        write_report(out, matrix)
    print_summary(matrix.verdicts)
    typer.echo(f"{len(matrix.verdicts)} cells. Open {out / 'index.html'}")
    for problem in (*gaps(matrix.verdicts), *([f"Lost: the shards {', '.join(lost)}."] if lost else [])):
        typer.echo(one_line(problem), err=True)
    if lost or is_incomplete(matrix.verdicts):
        raise typer.Exit(EXIT_BROKEN)


def compare(
    old: Annotated[str, Argument(metavar="OLD", help="A build's id, such as 0.25.")],
    new: Annotated[str, Argument(metavar="NEW", help="Another, such as 0.26.")],
    results: Annotated[
        Path | None, Option(metavar="DIR", help=f"Default: {DEFAULT_OUT}, then the published results.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Receives the notes. Default: reports/compare/OLD-to-NEW."),
    ] = None,
    reruns: RerunCount = 0,
    jobs: Jobs = None,
    cases: CaseRoots = None,
    link: Annotated[
        str | None, Option(metavar="URL", help="Where you will publish index.html, for the summary's links.")
    ] = None,
) -> None:
    """Write what changed between two builds, as a page and as Markdown for a release."""
    from tvm_matrix.catalog.builds import canonical_id
    from tvm_matrix.interface import comparing
    from tvm_matrix.render.terminal import TerminalProgress

    out = out or DEFAULT_OUT.parent / "compare" / f"{canonical_id(old)}-to-{canonical_id(new)}"
    with TerminalProgress() as progress:
        compared = comparing.compare(
            old,
            new,
            results=results,
            out=out,
            link=link,
            reruns=reruns,
            jobs=jobs,
            cases=cases,
            progress=progress,
        )
    typer.echo(compared.text)
    typer.echo(
        f"Open {out / 'index.html'}, or paste {out / 'summary.md'}. {out / 'notes.md'} lists every case."
    )


def check(
    folder: Folder,
    baseline: Baseline,
    waivers: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: waivers.toml in the baseline or the current folder."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Receives a page, Markdown, JUnit and a badge.")
    ] = None,
    reruns: RerunCount = 2,
    jobs: Jobs = None,
    cases: CaseRoots = None,
    max_slowdown: Annotated[
        float | None, Option(metavar="RATIO", help="Also fail if a timed cell is this many times slower.")
    ] = None,
) -> None:
    """Exit with 1 if a cell that worked in the baseline does not now, or 3 if nothing could be compared."""
    from tvm_matrix.interface import comparing
    from tvm_matrix.render.terminal import TerminalProgress

    with TerminalProgress() as progress:
        checked = comparing.check(
            folder,
            baseline,
            waivers=waivers,
            max_slowdown=max_slowdown,
            out=out,
            reruns=reruns,
            jobs=jobs,
            cases=cases,
            progress=progress,
        )
    typer.echo(checked.text)
    raise typer.Exit(checked.status)


def accept(folder: Folder, baseline: Baseline) -> None:
    """Make a run the baseline. Its failures become known failures."""
    from tvm_matrix.comparing.gate import is_incomplete, measured_nothing
    from tvm_matrix.output.report import write_observations, write_verdicts
    from tvm_matrix.render.gate import gaps
    from tvm_matrix.render.notes.text import one_line
    from tvm_matrix.results.opening import open_matrix
    from tvm_matrix.results.overlay import Layer, overlay
    from tvm_matrix.store.folder import has_results
    from tvm_matrix.store.replacing_results import extending_results

    whole = run = open_matrix(folder)
    if shard := run.verdicts.header.shard:
        raise BadInput(f"{folder} is only the shard {shard}. Merge the shards, and accept the whole.")
    if is_incomplete(run.verdicts):
        raise Broken(one_line(f"{folder} cannot be a baseline. {' '.join(gaps(run.verdicts))}"))
    if measured_nothing(run.verdicts):
        raise Broken(f"{folder} cannot be a baseline. None of its cells ran.")
    dropped = Counter[str]()
    with extending_results(baseline, "baseline") as accepted:
        if has_results(baseline):
            whole, dropped = overlay(Layer.of(open_matrix(baseline)), Layer.of(run), keep_other_installs=True)
        write_observations(accepted, whole, level=12)
        write_verdicts(accepted, whole)
    kept = len(whole.verdicts) - len(run.verdicts)
    also = f", beside {kept} that it had and this run lacks" if kept else ""
    typer.echo(f"Accepted {len(run.verdicts)} cells into {baseline}{also}.")
    if lost := dropped.total():
        typer.echo(f"Dropped {lost} of its cells, whose cases have changed. Run those, and accept again.")


def export(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: the results folder.")] = None,
) -> None:
    """Write junit.xml, cells.csv, summary.md and badges."""
    from tvm_matrix.output.exports import write_exports
    from tvm_matrix.results.opening import open_matrix
    from tvm_matrix.store.output_folder import writing_to

    verdicts, out = open_matrix(folder).verdicts, out or folder
    with writing_to(out, "export") as exports:
        write_exports(exports, verdicts)
        exports.remove_earlier(["export"])
    typer.echo(f"Wrote junit.xml, cells.csv, summary.md, badge.svg and badges/ in {out}")
