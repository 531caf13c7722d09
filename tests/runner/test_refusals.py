import pytest

from tvm_matrix.model import CellKey, Observation
from tvm_matrix.runner.refusals import Refusals

ALONE, SHARED = (CellKey(case, "0.27", "relax", "cpu") for case in ("s/alone", "s/shared"))


def refusal(kind, text, line=1, stderr=""):
    raised = {"type": kind, "text": text, "traceback": f"importer.py, line {line}\n{kind}: {text}\n"}
    return Observation(ending="raised", stage="import", raised=raised, stderr=stderr)


@pytest.mark.parametrize(
    ("alone", "shared", "confirmed"),
    [
        (refusal("TypeError", "a", 1, "[10:00:01] x"), refusal("TypeError", "a", 1, "[10:00:02] x"), True),
        (refusal("TypeError", "a", 1, "[10:00:01] x"), refusal("TypeError", "a", 1, "[10:00:01] y"), False),
        (refusal("TypeError", "No Det"), refusal("TypeError", "No GRU"), False),
        (refusal("OpNotImplemented", "No Det"), refusal("OpNotImplemented", "No GRU"), True),
        (refusal("OpNotImplemented", "No Det"), refusal("OpNotImplemented", "No Det", 2), False),
    ],
)
def test_a_refusal_counts_only_after_its_like_was_seen_alone(alone, shared, confirmed):
    refusals = Refusals()
    refusals.saw_in_shared_child(SHARED, shared)
    refusals.saw_alone(ALONE, alone)
    assert refusals.confirmed(SHARED) == (shared if confirmed else None)
