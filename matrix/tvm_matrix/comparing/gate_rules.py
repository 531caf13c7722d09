"""The gate's rules: which cell of the baseline a cell is set against, and which changes fail the gate."""

from collections.abc import Iterable

from tvm_matrix.comparing.changes import Counted, Kind, as_if_settled, classify, within_reach
from tvm_matrix.comparing.comparison import Pair
from tvm_matrix.model import FAILURES, Brief, CaseInfo


def reference_among(nearest_first: Iterable[Pair]) -> Pair | None:
    """The pair with the baseline's own build or, if that did not measure the cell, an earlier release."""
    for pair in nearest_first:
        case, old, new = pair.case, pair.old, pair.new
        if pair.old_side.lacks(pair.lane.old):
            return pair
        if old and new and is_measured(old) and (old.outcome != "compiled" or within_reach(case, old, new)):
            return pair
    return None


def is_measured(cell: Brief) -> bool:
    """Whether the cell says anything of TVM. An onnx or numpy that is too old for the case does not."""
    return cell.outcome not in ("not-run", "broken") and not cell.old_package


def fails_the_gate(case: CaseInfo, old: Brief, new: Brief) -> bool:
    """Whether what worked no longer does, or a failure has become a silent wrong result or a crash."""
    before, now = as_if_settled(old), as_if_settled(new)
    if before == now or not (is_measured(new) and within_reach(case, old, new)):
        return False
    if before in FAILURES:
        return now in ("wrong", "crash")
    return classify(before, now) in ("regression", "removed")


def kind_of(pair: Pair, edited: bool) -> Kind:
    if not (pair.old and pair.new and is_measured(pair.new)):
        return "unmeasured" if pair.case.id in pair.old_side.cases else "new-case"
    if fails_the_gate(pair.case, pair.old, pair.new):
        return "regression"
    # An edit of the case may be all that fixed it, or that changed its message.
    return "changed-case" if (kind := pair.kind()) != "same" and edited else kind


def excuses(case: CaseInfo, old: Brief, rerun: Brief) -> bool:
    """Whether a rerun of the new side came out as well as the baseline did."""
    ran_as_far = is_measured(rerun) and within_reach(case, old, rerun)
    return rerun.outcome == "pass" or (ran_as_far and not fails_the_gate(case, old, rerun))


def went_unchecked(pairs: list[Counted]) -> bool:
    """Whether a build's cells checked none of the baseline's passes that they were set against."""
    return not any(pair.compared for pair in [pair for pair in pairs if pair.old == "pass"] or pairs)
