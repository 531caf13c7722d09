"""Runs programs that every sound build passes, so that a fault of an install is not blamed on TVM."""

from collections.abc import Callable, Sequence

from tvm_matrix.environments.backend import Say
from tvm_matrix.errors import Broken
from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import DEFAULT_SECONDS, HOST_TARGET, Case, Lane, Observation
from tvm_matrix.runner.plan import Task
from tvm_matrix.runner.probe_client import Limits
from tvm_matrix.runner.settings import DEFAULT_MEMORY_MIB

# The user's limits could make a sound build look broken.
_LIMITS = Limits(seconds=DEFAULT_SECONDS, memory_bytes=DEFAULT_MEMORY_MIB << 20)
_SOUND = ("pass", "compiled")


class CanaryCheck:
    def __init__(
        self,
        build: str,
        recall: Callable[[Task, Limits], Observation | None],
        observe: Callable[[Task, Limits], Observation],
    ) -> None:
        self._build, self._recall, self._observe = build, recall, observe
        # Every cell of a lane gets this observation if the lane's canaries did not pass.
        self.problems: dict[Lane, Observation | None] = {}

    def run(self, lanes: set[Lane], canaries: Sequence[Case], say: Say) -> None:
        """Check each lane once. Raises Broken if one fails on the CPU, which condemns the whole build."""
        for lane in (*sorted({Lane(lane.frontend, HOST_TARGET) for lane in lanes}), *sorted(lanes)):
            if lane not in self.problems:
                problem = self.problems[lane] = self._first_problem(lane, canaries)
                if problem and lane.target == HOST_TARGET:
                    raise Broken(problem.detail)
                if problem and problem.ending == "harness":
                    say(f"{self._build}: {lane.label} is broken. {problem.detail}")

    def _first_problem(self, lane: Lane, canaries: Sequence[Case]) -> Observation | None:
        for case in canaries if lane.target == HOST_TARGET else canaries[:1]:
            task = Task(case, self._build, *lane)
            if (cached := self._recall(task, _LIMITS)) and decide_case(case, cached).outcome in _SOUND:
                continue
            seen = self._observe(task, _LIMITS)
            if seen.ending == "unavailable":
                return Observation(ending="unavailable", detail=seen.detail)
            if (decision := decide_case(case, seen)).outcome not in _SOUND:
                raised = seen.raised and f"{seen.raised.type}: {seen.raised.text[-600:]}"
                where = f"{case.info.id} on {lane.frontend.title()} ({lane.target})"
                cause = decision.message or seen.signal or raised
                return Observation(ending="harness", detail=f"It fails the canary {where}: {cause}")
        return None
