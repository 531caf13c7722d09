"""This module bisects a subject across the builds that --tvm names, or the commits of a checkout."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tvm_matrix.catalog.builds import canonical_id, release_named
from tvm_matrix.errors import BadInput
from tvm_matrix.model import CaseInfo, Lane, Record
from tvm_matrix.options import split_list
from tvm_matrix.programs.subject import Subject
from tvm_matrix.runner.plan import Task
from tvm_matrix.triage.intake.question import Question
from tvm_matrix.triage.lifting import models_of, only_makes_a_model
from tvm_matrix.triage.porting import PORTED, run_ported
from tvm_matrix.triage.search.bench import Trial, record_of
from tvm_matrix.triage.search.bisection import Step, Transition, find_changes
from tvm_matrix.triage.search.checkout import Checkout
from tvm_matrix.triage.search.commits import CommitSearch, Recipe


class Bisection(NamedTuple):
    case: CaseInfo
    lane: Lane
    change: Transition


def across_releases(question: Question, on_start: Callable[[], None]) -> tuple[list[Bisection], Record]:
    """`on_start` is called once the question is known to be sound, before anything runs."""
    if len(question.brought) > 1:
        raise BadInput(
            f"bisect takes one model or script, and {question.files[0]} holds {len(question.brought)}."
        )
    (item,) = question.brought
    subjects, say = question.subjects(item), question.progress.say
    # Installs of no known release stand in the order in which they were named.
    named = [canonical_id(term.partition("=")[0]) for term in split_list("--tvm", question.options.tvm)]
    builds = sorted(
        question.builds,
        key=lambda build: named.index(build.id) if not build.release and build.id in named else -1,
    )
    if len(builds) < 2:
        raise BadInput("--tvm: bisect needs at least two builds, as in 0.19..0.27")
    bench, found, trials = question.bench, list[Bisection](), list[Trial]()
    on_start()

    def measure(tasks: list[Task], index: int) -> Step:
        """Where old names stop a script, its ported copy speaks for the build."""
        own = bench.run([tasks[index]])
        trials.extend(own + run_ported(bench, own))
        return Step(trials[-1].build, trials[-1].cell)

    def follow(subject: Subject) -> None:
        for note in subject.notes:
            say(note)
        for lane in question.lanes(subject):
            able = (build for build in builds if not build.frontends or lane.frontend in build.frontends)
            if tasks := [Task(subject.case, build.id, *lane) for build in able]:
                changes = find_changes(len(tasks), partial(measure, tasks))
                found.extend(Bisection(subject.case.info, lane, change) for change in changes)

    for subject in subjects:
        if not only_makes_a_model(subject):
            follow(subject)
    if subjects[0].case.info.kind_traits.runs_itself and not any(_settles_it(one.change) for one in found):
        for model in models_of(question, item, subjects[0], list(trials))[0]:
            follow(model)
    if not trials:
        raise BadInput(f"None of these builds has {question.lanes(subjects[0])[0].frontend.title()}.")
    if ported := sorted({trial.cell.build for trial in trials if PORTED in trial.case.info.tags}):
        say(f"On {', '.join(ported)} a copy of the script ran, with its old names replaced.")
    return found, record_of(trials)


def _settles_it(change: Transition) -> bool:
    """Whether the change is exact and checked. If it is not, the script's model may tell more."""
    kind, before, after, skipped = change
    unchecked = any(step.cell.has_reason("unchecked") for step in (before, after))
    return kind in ("began", "fixed") and not (skipped or unchecked)


def across_commits(
    question: Question,
    on_start: Callable[[], None],
    repo: Path,
    old: str | None,
    new: str,
    recipe: Recipe,
    log_of: Callable[[str], AbstractContextManager[BinaryIO]],
) -> tuple[list[Bisection], Record]:
    options, progress = question.options, question.progress
    if old is None:
        raise BadInput("--repo needs --old, the older commit, tag or branch")
    if options.tvm:
        raise BadInput("--tvm names releases, and --repo commits. Give one of them.")
    if recipe.command and recipe.dockerfile:
        raise BadInput("Give either --build-command or --dockerfile.")
    if bool(recipe.command) != bool(recipe.python) or (recipe.pythonpath and not recipe.command):
        raise BadInput("--build-command and --python go together, and --pythonpath needs both.")
    subject = question.only_subject()
    if only_makes_a_model(subject):
        raise BadInput(
            f"{question.files[0]} only makes a model. Bisect the model.onnx that `try` writes for it."
        )
    for note in subject.notes:
        progress.say(note)
    on_start()
    history = Checkout(repo)
    ends = history.resolve("--old", old), history.resolve("--new", new)
    search = CommitSearch(
        history,
        recipe._replace(release=release_named(new) or release_named(old)),
        subject.case,
        question.lanes(subject),
        question.settings(runs_locally=bool(recipe.command)),
        progress,
        log_of,
        question.expecting,
    )
    changes = search.run(*ends)
    commits = {one.after.build.commit for one in changes.values() if one.kind in ("began", "fixed")}
    for commit in commits:
        if commit and len(parents := history.parents(commit)) > 1:
            progress.say(
                f"{commit[:10]} is a merge. To look inside: --old {parents[0][:10]} --new {parents[1][:10]}"
            )
    trials = [trial for own in search.trials.values() for trial in own]
    return [Bisection(subject.case.info, *change) for change in changes.items()], record_of(trials)
