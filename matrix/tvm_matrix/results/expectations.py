"""Tells whether two results expect the same of a case."""

from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.judge.readings import draw_mismatches
from tvm_matrix.model import Expectation


def same_expectation(first: Expectation, second: Expectation) -> bool:
    """Within the case's own tolerance, since the oracle rounds differently on different processors."""
    if first == second:
        return True
    if first.outputs is None or second.outputs is None:
        return False
    # These say how well the oracle knows the case, and an earlier release of ours knew less.
    measured = (
        "outputs",
        "noise",
        "further",
        "scaled",
        "undefined",
        "others",
        "may_refuse",
        "doubtful_inputs",
    )
    if first.model_copy(update={name: getattr(second, name) for name in measured}) != second:
        return False
    # A record from before noise was measured has none, and its case is the same for all that.
    measuring = max(first, second, key=lambda expectation: expectation.scaled)
    allowed = tolerances(measuring, measuring.noise)
    pairs = ((first, second), (second, first))
    # Only the one that knows which places are undefined can leave them out.
    knowing = [pair for pair in pairs if pair[0].undefined] or pairs
    try:
        return not any(draw_mismatches(one.draws[0], other.outputs or (), allowed) for one, other in knowing)
    except (ValueError, TypeError):
        return False
