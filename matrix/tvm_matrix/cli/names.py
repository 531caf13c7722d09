"""This module has `api`, `scan` and `record-names`, the commands about Python names."""

from __future__ import annotations

import dataclasses
import gc
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tvm_matrix.errors import EXIT_BAD_INPUT, EXIT_REGRESSION, BadInput
from tvm_matrix.options import RunOptions

if TYPE_CHECKING:
    from tvm_matrix.runner.progress import Progress

_Json = Annotated[bool, typer.Option("--json", help="Print a list in JSON.")]
_Backend = Annotated[
    str, typer.Option(metavar="auto|docker|local", help="What a build runs in, if its names must be listed.")
]


def api(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Such as tvm.nd.array or T.block.")],
    tvm: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The build to find replacements for. [default: the newest]"),
    ] = None,
    as_json: _Json = False,
    backend: _Backend = "auto",
) -> None:
    """Say which releases have a Python name, and what replaced it. Needs no TVM."""
    from tvm_matrix.interface.names import api

    found = api(*names, tvm=tvm, backend=backend, progress=_progress())
    if as_json:
        typer.echo(json.dumps([one.details for one in found], indent=1))
    else:
        typer.echo("\n\n".join(one.text for one in found))


def scan(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Python files, notebooks and folders.")
    ],
    tvm: Annotated[str, typer.Option(metavar="ID", help="A release, a build, or NAME=/path/to/python.")],
    fix: Annotated[bool, typer.Option("--fix", help="Rewrite what is sure, and list what is left.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print what --fix would change, as a patch.")] = False,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out these files or folders. Repeatable."),
    ] = None,
    as_json: _Json = False,
    github: Annotated[bool, typer.Option("--github", help="Print annotations for GitHub Actions.")] = False,
    guarded: Annotated[
        bool, typer.Option("--guarded", help="Count guarded and doubtful uses like the others.")
    ] = False,
    backend: _Backend = "auto",
) -> None:
    """List what a project uses that breaks on a release, and rewrite it. Runs none of the project."""
    from tvm_matrix.interface.names import scan
    from tvm_matrix.render import scan as show

    if as_json + github + diff > 1:
        raise BadInput("Choose one of --json, --github and --diff.")
    # Syntax trees hold no cycles, and searching them for some takes a third of the time.
    gc.set_threshold(1_000_000)
    result = scan(
        paths, tvm, fix=fix, diff=diff, exclude=exclude or (), backend=backend, progress=_progress()
    )
    fails = any(guarded or one.counts for _, one in result.missing)
    for file, problem in result.skipped:
        typer.echo(show.skipped_line(file, problem, github), err=not github)
    if as_json:
        # The list is empty exactly when nothing counts, so doubts come only beside something that does.
        listed = [(file, one) for file, one in result.missing if fails and (guarded or not one.guarded)]
        typer.echo(json.dumps([show.missing_json(file, one) for file, one in listed], indent=1))
    else:
        annotations = show.annotations(result.missing, result.build) if github else []
        typer.echo(result.diff.encode(errors="surrogateescape"), nl=False)
        for line in (*annotations, *show.grouped_lines(result.missing, result.build)):
            typer.echo(line, err=diff)
    typer.echo(result.summary, err=as_json or diff)
    if fails or result.skipped:
        raise typer.Exit(EXIT_REGRESSION if fails else EXIT_BAD_INPUT)


def record_names(
    id: Annotated[str, typer.Argument(metavar="ID", help="What `scan --tvm` will call it.")],
    source: Annotated[Path | None, typer.Option(help="A checkout of TVM to read. It is not built.")] = None,
    ffi: Annotated[
        Path | None, typer.Option(help="The tvm_ffi package's folder, if the checkout lacks that submodule.")
    ] = None,
    tvm: Annotated[str | None, typer.Option(metavar="BUILD", help="A build to import.")] = None,
    origin: Annotated[str | None, typer.Option(help="Where the names come from, in words.")] = None,
    ship: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Add a release's inventory to this folder.")
    ] = None,
    backend: _Backend = "auto",
) -> None:
    """Record the Python names of a checkout or a build of TVM."""
    from tvm_matrix.names.making import save, with_source
    from tvm_matrix.runner.inventories import imported_names

    if not (source or tvm):
        raise BadInput("Give a checkout with --source, a build with --tvm, or both.")
    names = imported_names(tvm, RunOptions(backend=backend).settings(), _progress().say) if tvm else None
    if source:
        names = with_source(
            id, names.origin if names else f"the checkout {source.resolve().name}", source, ffi, names
        )
    assert names
    save(dataclasses.replace(names, id=id, origin=origin or names.origin), ship)
    typer.echo(f"Recorded {len(names.entries):,} objects as {id}.")


def _progress() -> Progress:
    from tvm_matrix.runner.progress import Progress

    class OnStandardError(Progress):
        def say(self, text: str) -> None:
            typer.echo(text, err=True)

    return OnStandardError()
