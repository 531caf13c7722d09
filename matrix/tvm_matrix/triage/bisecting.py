"""Bisects a subject across the builds that --tvm names, or the commits of a checkout."""

from pathlib import Path
from typing import NamedTuple

from tvm_matrix.catalog.builds import canonical_id, release_named
from tvm_matrix.errors import BadInput
from tvm_matrix.model import CaseInfo, Lane, Record
from tvm_matrix.onnx_tools.isolated import Isolated
from tvm_matrix.options import split_list
from tvm_matrix.runner.lab import Lab
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.replacing_results import claim_for_results
from tvm_matrix.triage.answering import Answering, only_makes_a_model
from tvm_matrix.triage.drift import PORTED, run_ported
from tvm_matrix.triage.lifting import Lifter
from tvm_matrix.triage.question import Question
from tvm_matrix.triage.search.bisection import Transition
from tvm_matrix.triage.search.checkout import Checkout
from tvm_matrix.triage.search.commits import CommitSearch, Recipe
from tvm_matrix.triage.search.releases import bisect_releases
from tvm_matrix.triage.search.trials import Trial, record_of
from tvm_matrix.triage.subject.loading import Subject


class Change(NamedTuple):
    case: CaseInfo
    line: Lane
    transition: Transition


class Bisected(NamedTuple):
    changes: list[Change]
    record: Record


def across_releases(question: Question, helper: Isolated, progress: Progress) -> Bisected:
    question.check(progress)
    if len(question.brought) > 1:
        raise BadInput(
            f"bisect takes one model or script, and {question.file} holds {len(question.brought)}."
        )
    (item,) = question.brought
    subjects = question.subjects(item, helper)
    # Installs of no known release stand in the order in which they were named.
    named = [canonical_id(term.partition("=")[0]) for term in split_list("--tvm", question.options.tvm)]
    builds = sorted(
        question.options.builds(),
        key=lambda build: named.index(build.id) if not build.release and build.id in named else -1,
    )
    if len(builds) < 2:
        raise BadInput("--tvm: bisect needs at least two builds, as in 0.19..0.27")
    changes: list[Change] = []
    trials: list[Trial] = []
    lifter = Lifter(question, helper)

    def run(lab: Lab, tasks: list[Task]) -> list[Trial]:
        """Where old names stop a script, its ported copy speaks for the build."""
        own = lifter.run(lab, tasks)
        ported = run_ported(lab, lifter, own) if tasks[0].case.info.kind == "script" else []
        trials.extend(own + ported)
        return ported or own

    def follow(subject: Subject) -> None:
        for note in subject.notes:
            progress.say(note)
        for line in question.lines(subject):
            found, _ = bisect_releases(lab, builds, subject.case, line, run)
            changes.extend(Change(subject.case.info, line, change) for change in found)

    settings = question.settings(progress, any(build.install for build in builds))
    claim_for_results(question.options.out)
    with Lab(builds, settings, progress) as lab:
        for subject in subjects:
            if not only_makes_a_model(subject):
                follow(subject)
        if item.kind == "script" and not any(map(_settles_it, changes)):
            answering = Answering(question, lab, lifter, [build.id for build in builds])
            for model in answering.models_of(item, subjects[0], list(trials))[0]:
                follow(model)
        if not trials:
            raise BadInput(f"None of these builds has {question.lines(subjects[0])[0].frontend.title()}.")
        if ported := sorted({trial.cell.build for trial in trials if PORTED in trial.case.info.tags}):
            progress.say(f"On {', '.join(ported)} a copy of the script ran, with its old names replaced.")
        return Bisected(changes, record_of(lab, trials))


def _settles_it(change: Change) -> bool:
    """Otherwise the script's model may tell more."""
    kind, before, after, skipped = change.transition
    unchecked = any(step.cell.has_reason("unchecked") for step in (before, after))
    return kind in ("began", "fixed") and not (skipped or unchecked)


def across_commits(
    question: Question,
    helper: Isolated,
    progress: Progress,
    repo: Path,
    old: str | None,
    new: str,
    recipe: Recipe,
) -> Bisected:
    options = question.options
    if old is None:
        raise BadInput("--repo needs --old, the older commit, tag or branch")
    if options.tvm:
        raise BadInput("--tvm names releases, and --repo commits. Give one of them.")
    if recipe.command and recipe.dockerfile:
        raise BadInput("Give either --build-command or --dockerfile.")
    if bool(recipe.command) != bool(recipe.python) or (recipe.pythonpath and not recipe.command):
        raise BadInput("--build-command and --python go together, and --pythonpath needs both.")
    subject = question.subject(helper, progress)
    if only_makes_a_model(subject):
        raise BadInput(f"{question.file} only makes a model. Bisect the model.onnx that `try` writes for it.")
    for note in subject.notes:
        progress.say(note)
    claim_for_results(options.out)
    history = Checkout(repo)
    ends = history.resolve("--old", old), history.resolve("--new", new)
    search = CommitSearch(
        history,
        recipe._replace(release=release_named(new) or release_named(old)),
        subject.case,
        question.lines(subject),
        question.settings(progress, runs_locally=bool(recipe.command)),
        progress,
        options.out,
        Lifter(question, helper).expecting,
    )
    changes = search.run(*ends)
    for commit in {
        change.after.build.commit for change in changes.values() if change.kind in ("began", "fixed")
    }:
        if commit and len(parents := history.parents(commit)) > 1:
            progress.say(
                f"{commit[:10]} is a merge. To look inside: --old {parents[0][:10]} --new {parents[1][:10]}"
            )
    return Bisected([Change(subject.case.info, *change) for change in changes.items()], search.record())
