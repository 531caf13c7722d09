"""The bisect command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tvm_matrix.cli.options import with_untimed_run_options
from tvm_matrix.cli.triage_options import Atol, Dims, File, Inputs, Packages, Rtol, Static
from tvm_matrix.errors import EXIT_BAD_INPUT, EXIT_BROKEN, BadInput
from tvm_matrix.options import RunOptions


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
    from tvm_matrix.onnx_tools.isolated import Isolated
    from tvm_matrix.output.report import write_report
    from tvm_matrix.render.terminal import TerminalProgress
    from tvm_matrix.results.opening import report_of
    from tvm_matrix.triage.bisecting import across_commits, across_releases
    from tvm_matrix.triage.question import Question
    from tvm_matrix.triage.report.sentences import change_sentences
    from tvm_matrix.triage.search.commits import Recipe

    question = Question(file, options, inputs, dims, rtol, atol, (), packages or (), static)
    recipe = Recipe(build_command, python, pythonpath, dockerfile)
    if repo is None and (old or new or any(recipe)):
        raise BadInput("To bisect commits, name their checkout with --repo. For releases, use --tvm.")
    with TerminalProgress() as progress, Isolated() as helper:
        if repo is None:
            found = across_releases(question, helper, progress)
        else:
            found = across_commits(question, helper, progress, repo, old, new or "HEAD", recipe)
    result = report_of(found.record)
    write_report(options.out, result, "try", question.sources)
    answered = [change for _, _, change in found.changes if change.kind != "unknown"]
    several = len({case.id for case, _, _ in found.changes}) > 1
    for case, line, change in found.changes:
        # A frontend that the builds lack is worth a word only if there is nothing else to say.
        if not (answered and change.before.cell.outcome == change.after.cell.outcome == "n/a"):
            sentences = change_sentences(line, change, case.invalid, bool(repo))
            typer.echo(f"{case.title}, " * several + "\n".join(sentences))
    if not (repo or options.tvm) and any(change.kind == "none" for change in answered):
        typer.echo("Those were the default builds. --tvm all looks further.")
    typer.echo(f"Tried {len(found.record.builds)} builds. Open {options.out / 'index.html'}")
    # A commit that does not build or import is the history's fault, and was stepped around.
    if any(cell.outcome == "broken" for cell in result.results.cells) and not (repo and answered):
        raise typer.Exit(EXIT_BROKEN)
    if not answered:
        raise typer.Exit(EXIT_BAD_INPUT)
