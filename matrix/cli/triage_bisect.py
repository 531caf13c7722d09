"""The bisect command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from typer import Option

from matrix.cli.options import RunOptions, split_list, with_run_options
from matrix.cli.triage_options import Atol, Dims, File, Inputs, Question, Rtol
from matrix.errors import EXIT_BAD_INPUT, EXIT_BROKEN, BadInput

if TYPE_CHECKING:
    from matrix.analysis.triage.bisection import Change
    from matrix.analysis.triage.commits import Recipe
    from matrix.analysis.triage.subject import Subject
    from matrix.analysis.triage.trials import Line
    from matrix.model import Record
    from matrix.runner.progress import Progress


class _Found(NamedTuple):
    changes: list[tuple[Line, Change]]
    record: Record


@with_run_options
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
) -> None:
    """Find the release or commit in which a failure began or was fixed."""
    from matrix.analysis.reports import report_of
    from matrix.analysis.triage.commits import Recipe
    from matrix.render.folder import claim_folder, write_report
    from matrix.render.terminal import TerminalProgress
    from matrix.render.triage.sentences import change_sentences
    from matrix.suites.isolated import Isolated

    question = Question(file, options, inputs, dims, rtol, atol)
    recipe = Recipe(build_command, python, pythonpath, dockerfile)
    if repo is None and (old or new or any(recipe)):
        raise BadInput("To bisect commits, name their checkout with --repo. For releases, use --tvm.")
    with TerminalProgress() as progress:
        with Isolated() as helper:
            subject = question.subject(helper, progress)
        for note in subject.notes:
            progress.say(note)
        claim_folder(options.out)
        if repo is None:
            found = _across_releases(question, subject, progress)
        else:
            found = _across_commits(question, subject, progress, repo, old, new or "HEAD", recipe)
    result = report_of(found.record)
    write_report(options.out, result)
    answered = [(line, change) for line, change in found.changes if change.kind != "unknown"]
    for line, change in found.changes:
        # A frontend that the builds lack is worth a word only if there is nothing else to say.
        if not (answered and change.before.cell.outcome == change.after.cell.outcome == "n/a"):
            typer.echo("\n".join(change_sentences(line, change, subject.case.info.invalid, bool(repo))))
    if not (repo or options.tvm) and any(change.kind == "none" for _, change in answered):
        typer.echo("Those were the default builds. --tvm all looks further.")
    typer.echo(f"Tried {len(found.record.builds)} builds. Open {options.out / 'index.html'}")
    # A commit that does not build or import is the history's fault, and was stepped around.
    if any(cell.outcome == "broken" for cell in result.results.cells) and not (repo and answered):
        raise typer.Exit(EXIT_BROKEN)
    if not answered:
        raise typer.Exit(EXIT_BAD_INPUT)


def _across_releases(question: Question, subject: Subject, progress: Progress) -> _Found:
    from matrix.analysis.triage.releases import bisect_releases
    from matrix.analysis.triage.trials import record_of
    from matrix.catalog.builds import canonical_id
    from matrix.runner.lab import Lab

    # Installs of no known release stand in the order in which they were named.
    named = [canonical_id(term.partition("=")[0]) for term in split_list("--tvm", question.options.tvm)]
    builds = sorted(
        question.options.builds(),
        key=lambda build: named.index(build.id) if not build.release and build.id in named else -1,
    )
    if len(builds) < 2:
        raise BadInput("--tvm: bisect needs at least two builds, as in 0.19..0.27")
    changes, trials = [], []
    with Lab(builds, question.settings(progress, any(build.install for build in builds)), progress) as lab:
        for line in question.lines(subject):
            found, tried = bisect_releases(lab, builds, subject.case, line)
            changes += [(line, change) for change in found]
            trials += tried
        if not trials:
            raise BadInput(f"None of these builds has {question.lines(subject)[0].frontend.title()}.")
        return _Found(changes, record_of(lab, trials))


def _across_commits(
    question: Question,
    subject: Subject,
    progress: Progress,
    repo: Path,
    old: str | None,
    new: str,
    recipe: Recipe,
) -> _Found:
    from matrix.analysis.triage.commits import CommitSearch
    from matrix.analysis.triage.history import History
    from matrix.catalog.builds import release_named

    options = question.options
    if old is None:
        raise BadInput("--repo needs --old, the older commit, tag or branch")
    if options.tvm:
        raise BadInput("--tvm names releases, and --repo commits. Give one of them.")
    if recipe.command and recipe.dockerfile:
        raise BadInput("Give either --build-command or --dockerfile.")
    if bool(recipe.command) != bool(recipe.python) or (recipe.pythonpath and not recipe.command):
        raise BadInput("--build-command and --python go together, and --pythonpath needs both.")
    history = History(repo)
    ends = history.resolve("--old", old), history.resolve("--new", new)
    search = CommitSearch(
        history,
        recipe._replace(release=release_named(new) or release_named(old)),
        subject.case,
        question.lines(subject),
        question.settings(progress, runs_locally=bool(recipe.command)),
        progress,
        options.out / "logs",
    )
    changes = search.run(*ends)
    for commit in {
        change.after.build.commit for change in changes.values() if change.kind in ("began", "fixed")
    }:
        if commit and len(parents := history.parents(commit)) > 1:
            progress.say(
                f"{commit[:10]} is a merge. To look inside: --old {parents[0][:10]} --new {parents[1][:10]}"
            )
    return _Found(list(changes.items()), search.record())
