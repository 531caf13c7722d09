"""A decision is the judge's outcome for an observation, before its message is graded."""

from typing import NamedTuple

from tvm_matrix.model import Mismatch, Outcome, Reason


class Decision(NamedTuple):
    outcome: Outcome
    # Set where it says more than TVM's own message would.
    message: str = ""
    mismatch: Mismatch | None = None
    # Set where the judge has one of its own.
    reason: Reason | None = None
    # What a reader should know before relying on the outcome.
    note: str | None = None


def not_judged(message: str) -> Decision:
    return Decision("not-run", message, reason=Reason(code="no-oracle"))
