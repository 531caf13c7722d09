"""The try command."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from matrix.cli.options import RunOptions, with_run_options
from matrix.cli.triage_options import Atol, Dims, File, Inputs, Question, Rtol, check_amount
from matrix.errors import EXIT_BROKEN, BadInput

# Seconds. After cells this slow, the search for nodes will be slow too.
_WORTH_AN_EARLY_WORD = 30


@with_run_options
def try_(
    file: File,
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
    budget: Annotated[float, Option(metavar="SECONDS", help="For finding the nodes at fault.")] = 120,
) -> None:
    """Run one model or script on TVM builds, and say where it fails."""
    from matrix.analysis.reports import report_of
    from matrix.analysis.triage.findings import find_nodes, find_workarounds
    from matrix.analysis.triage.save import check_saveable, save_case
    from matrix.analysis.triage.subject import second_opinion
    from matrix.analysis.triage.trials import Bench, Budget, Trial, is_failure, record_of, run_tasks
    from matrix.render.folder import claim_folder, write_report, writing_to
    from matrix.render.terminal import TerminalProgress
    from matrix.render.triage.sentences import finding_sentence, verdict_sentence, workaround_sentences
    from matrix.render.triage.tables import print_versions
    from matrix.render.triage.writeup import make_reproducers, write_extras
    from matrix.runner.lab import Lab
    from matrix.runner.plan import Task
    from matrix.suites.isolated import Isolated

    question, builds = Question(file, options, inputs, dims, rtol, atol), options.builds()
    check_amount("--budget", budget)
    if report and not re.fullmatch(r"https?://\S+", report):
        raise BadInput(f"--report: '{report}' is not a link that begins with https://")
    if variants and question.is_script:
        raise BadInput("--variants rewrites a model, and this is a script")
    with Isolated() as helper, TerminalProgress() as progress:
        subject = question.subject(helper, progress)
        settings = question.settings(progress, any(build.install for build in builds))
        tasks = [Task(subject.case, build.id, *line) for build in builds for line in question.lines(subject)]
        if save:
            check_saveable(subject, save)
        claim_folder(options.out)
        with Lab(builds, settings, progress) as lab:
            trials = run_tasks(lab, tasks)
            wrong = any(trial.cell.mismatch for trial in trials)
            doubt = second_opinion(helper, subject) if wrong else None
            result = report_of(record_of(lab, trials, doubt))
            write_report(options.out, result)
            if sum(sum(trial.cell.seconds.values()) for trial in trials) > _WORTH_AN_EARLY_WORD:
                progress.say(verdict_sentence(result.results))
            order = [cell.key for cell in result.results.cells]
            trials.sort(key=lambda trial: order.index(trial.cell.key))

            def confirms(trial: Trial, script: str) -> bool:
                return Bench(lab, helper, subject, trial, Budget()).confirms(script)

            remarks = [finding_sentence(f) for f in find_nodes(lab, helper, subject, trials, Budget(budget))]
            failures = [trial.cell for trial in trials if is_failure(trial.cell)]
            workarounds = find_workarounds(lab, helper, subject, trials) if variants else []
            if variants and failures:
                remarks += workaround_sentences(workarounds)
            scripts, checks = make_reproducers(subject, trials, result.results, confirms, settings.cuda_arch)
    remarks = [*subject.notes, *filter(None, [doubt]), *remarks, *checks]
    with writing_to(options.out):
        written = write_extras(options.out, subject, result.results, remarks, scripts, workarounds)
    print_versions(result.results)
    typer.echo("\n".join(["", verdict_sentence(result.results), "", *remarks]))
    typer.echo(f"Wrote {', '.join(path.name for path in written)}. Open {options.out / 'index.html'}")
    if save:
        save_case(subject, save, failures[-1] if failures else None, report)
        typer.echo(f"Saved the case in {save}. Run it with: tvm-matrix run {_rerun_arguments(save)}")
    if any(trial.cell.outcome == "broken" for trial in trials):
        raise typer.Exit(EXIT_BROKEN)


def _rerun_arguments(folder: Path) -> str:
    import shlex

    from matrix.suites.discover import user_folders

    return shlex.join(["--cases", str(folder), "--suite", user_folders(folder)[0].suite])
