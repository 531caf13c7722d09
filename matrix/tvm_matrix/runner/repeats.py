"""Repeats a cell whose ending may have been chance, and marks it flaky if the repeat ends differently."""

from collections.abc import Callable

from tvm_matrix.judge.outcome import decide_case
from tvm_matrix.model import VERDICTS, Case, Observation, Outcome

# A slower cell is not worth the wait, and the gate reruns it before it counts.
_QUICK_SECONDS = 5


def observe_steadily(case: Case, attempt: Callable[[], Observation], earlier: Outcome | None) -> Observation:
    """`earlier` is the outcome of a run of this cell that already counts as its repeat."""

    def outcome(seen: Observation) -> Outcome:
        return decide_case(case, seen).outcome

    seen = attempt()
    # A lost probe, a kill from outside and a stall may all be the machine's doing, so the repeat stands.
    if seen.ending in ("harness", "timeout") or seen.signal in ("SIGKILL", "SIGTERM"):
        earlier, seen = "timeout" if seen.ending == "timeout" else None, attempt()
    elif earlier is None and _may_be_chance(case, seen):
        earlier = outcome(attempt())
    outcomes = {earlier, outcome(seen)}
    return seen.model_copy(update={"flaky": True}) if len(outcomes & VERDICTS) == 2 else seen


def _may_be_chance(case: Case, seen: Observation) -> bool:
    if seen.ending in ("signal", "exit"):
        return True
    decision = decide_case(case, seen)
    # A shape or a dtype comes from the compiler, or from memory that is always filled alike.
    of_values = decision.mismatch is None or decision.mismatch.aspect in ("values", "unspecified")
    quick = sum(seen.seconds.values()) < _QUICK_SECONDS
    return decision.outcome == "wrong" and of_values and quick and not case.info.invalid
