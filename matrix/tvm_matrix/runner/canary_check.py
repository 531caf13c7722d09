"""Runs programs that every sound build passes, so that a fault of an install is not blamed on TVM."""

from collections.abc import Callable, Sequence

from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import DEFAULT_SECONDS, HOST_TARGET, Case, Lane, Observation
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Limits
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB

# The user's limits could make a sound build look broken.
_LIMITS = Limits(seconds=DEFAULT_SECONDS, memory_bytes=DEFAULT_MEMORY_MIB << 20)
_SOUND = ("pass", "compiled")


def canary_problem(
    build: str,
    lane: Lane,
    canaries: Sequence[Case],
    recall: Callable[[Task, Limits], Observation | None],
    observe: Callable[[Task, Limits], Observation],
) -> Observation | None:
    """Returns what to say of every cell of the lane, or None if its canaries pass."""
    for case in canaries if lane.target == HOST_TARGET else canaries[:1]:
        task = Task(case, build, *lane)
        if (cached := recall(task, _LIMITS)) and decide_case(case, cached).outcome in _SOUND:
            continue
        seen = observe(task, _LIMITS)
        if seen.ending == "unavailable":
            return Observation(ending="unavailable", detail=seen.detail)
        if (decision := decide_case(case, seen)).outcome not in _SOUND:
            raised = seen.raised and f"{seen.raised.type}: {seen.raised.text[-600:]}"
            where = f"{case.info.id} on {lane.frontend.title()} ({lane.target})"
            cause = decision.message or seen.signal or raised
            return Observation(ending="harness", detail=f"It fails the canary {where}: {cause}")
    return None
