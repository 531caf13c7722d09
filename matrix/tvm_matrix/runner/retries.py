"""Retries a failing cell with the remedies that its probe offered, the fewest first."""

from collections.abc import Callable

from tvm_matrix.files import digest
from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import Case, Observation, Remedy
from tvm_matrix.runner.plan import Task


class _NotAtHand(Exception):
    """An attempt is not in the cache."""


def with_retries(task: Task, first: Observation, observe: Callable[[Task], Observation]) -> Observation:
    """Returns the first retry that works, with the failure inside it, or else the failure itself."""
    if not (first.untried and _may_retry(task.case) and _is_curable(task.case, first)):
        return first
    plans: list[tuple[Remedy, ...]] = [(remedy,) for remedy in first.untried]
    for plan in plans:
        seen = observe(task._replace(case=with_remedies(task.case, plan)))
        outcome = decide_case(task.case, seen).outcome
        if outcome in ("pass", "compiled") and not seen.flaky:
            return seen.model_copy(update={"needed": plan, "first": first})
        if _is_curable(task.case, seen):
            longer = (tuple(sorted({*plan, remedy})) for remedy in seen.untried)
            plans += [other for other in longer if other not in plans]
    return first


def recalled(task: Task, recall: Callable[[Task], Observation | None]) -> Observation | None:
    """Returns what `with_retries` would give, if none of its attempts has to run."""

    def attempt(one: Task) -> Observation:
        if seen := recall(one):
            return seen
        raise _NotAtHand

    try:
        return with_retries(task, attempt(task), attempt)
    except _NotAtHand:
        return None


def _may_retry(case: Case) -> bool:
    keeps_its_way = case.info.report or case.info.symptom or case.program.is_tuned or case.info.saved
    # Without an oracle, no retry could show that it helped.
    return not (keeps_its_way or case.info.invalid or case.expectation.no_oracle)


def _is_curable(case: Case, seen: Observation) -> bool:
    # A limit would be as dear to reach again, and after a flaky failure any repeat might pass.
    if seen.ending in ("timeout", "memory") or seen.flaky:
        return False
    return decide_case(case, seen).outcome in ("wrong", "error", "unsupported", "crash")


def with_remedies(case: Case, remedies: tuple[Remedy, ...]) -> Case:
    program = case.program.model_copy(update={"remedies": remedies})
    return case.model_copy(update={"program": program}).with_info(digest=digest(case.info.digest, remedies))
