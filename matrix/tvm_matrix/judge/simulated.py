"""This module applies the simulator's findings to a verdict. Its limits are never TVM's failures."""

from collections.abc import Callable

from tvm_matrix.judge.cuda_errors import BEYOND_SIMULATOR
from tvm_matrix.judge.decision import Decision
from tvm_matrix.model import CaseInfo, Observation, Reason, Simulation, SimulatorFinding

_MAX_NOTES = 3
_REFUSED_BY_ANY_CARD = ("launch-limit", "impossible-size")
_LIMIT = Reason(code="simulator-limit")


def decide_simulated(
    case: CaseInfo,
    observation: Observation,
    simulation: Simulation,
    decide: Callable[[Observation], Decision],
) -> Decision:
    """`decide` judges an observation as if a card had made it."""
    if limit := _first(simulation, "limit"):
        remedy = " A larger --timeout gives it longer." if limit.kind == "too-slow" else ""
        return Decision("not-run", f"The simulator cannot run it. {limit.message}{remedy}", reason=_LIMIT)
    if observation.ending == "memory" and observation.stage == "run":
        message = (
            f"The simulator keeps device memory on the host, and passed the limit of {observation.detail}."
        )
        return Decision("not-run", message, reason=_LIMIT)
    if lacking := _beyond_simulator(observation):
        message = f"The simulator runs only TVM's own kernels, and lacks a call or library: {lacking}"
        return Decision("not-run", message, reason=_LIMIT)
    if observation.ending == "signal" and simulation.running:
        return Decision("broken", f"The simulator got {observation.signal} in {simulation.running}.")
    decision = decide(observation)
    fault = _first(simulation, "fault")
    if fault and case.invalid and decision.outcome == "pass" and fault.kind not in _REFUSED_BY_ANY_CARD:
        # TVM did not refuse the program. It ran it, and a card might not have noticed.
        decision = decision._replace(outcome="error")
    if decision.outcome in ("n/a", "not-run", "broken"):
        return decision
    notes = [*_findings(simulation, decision), _on_approximation(observation, simulation, decision, decide)]
    if case.kind_traits.runs_itself and decision.outcome == "pass" and not simulation.launches:
        notes.append("The script launched no kernel.")
    return decision._replace(note=" ".join(filter(None, notes)) or None)


def _first(simulation: Simulation, category: str) -> SimulatorFinding | None:
    return next((finding for finding in simulation.findings if finding.category == category), None)


def _beyond_simulator(observation: Observation) -> str | None:
    if observation.ending == "returned":
        return None
    text = observation.raised.text if observation.raised else observation.stderr
    found = BEYOND_SIMULATOR.search(text)
    return found.group() if found else None


def _findings(simulation: Simulation, decision: Decision) -> list[str]:
    """Returns a note with one finding of each kind, the faults first."""
    # Reductions often shuffle from absent threads and drop the value.
    unsaid = {"approximate", "absent-lane"} if decision.outcome == "pass" else {"approximate"}
    kinds: dict[str, str] = {}
    for finding in sorted(simulation.findings, key=lambda finding: finding.category != "fault"):
        if finding.kind not in unsaid:
            kinds.setdefault(finding.kind, finding.message)
    return ["The simulator found:", *list(kinds.values())[:_MAX_NOTES]] if kinds else []


def _on_approximation(
    observation: Observation,
    simulation: Simulation,
    decision: Decision,
    decide: Callable[[Observation], Decision],
) -> str:
    if decision.outcome not in ("pass", "wrong"):
        return ""
    if all(finding.kind != "approximate" for finding in simulation.findings):
        return ""
    if simulation.nudged is None:
        return (
            "The simulator computed approximate instructions exactly, "
            "and did not check whether the verdict depends on that."
        )
    others = {decide(observation.model_copy(update={"outputs": run})).outcome for run in simulation.nudged}
    if others <= {decision.outcome}:
        return ""
    turn = "is wrong" if decision.outcome == "pass" else "passes"
    return (
        "The verdict depends on approximate instructions, which the simulator computes exactly. "
        f"At one end of their error bounds it {turn}, so a card may differ."
    )
