"""The gate's rules: which cell of the baseline a cell is set against, and which changes fail the gate."""

from collections.abc import Sequence

from tvm_matrix.comparing.changes import Change, Kind, classify, classify_cells, within_reach
from tvm_matrix.comparing.comparison import Side
from tvm_matrix.model import FAILURES, CaseInfo, Cell, Frontend


def reference_for(
    cell: Cell, frontend: Frontend, case: CaseInfo, nearest_first: Sequence[Side]
) -> Side | None:
    """The baseline's own build, or the nearest earlier release where that build did not measure the cell."""
    for side in nearest_first:
        old = side.cells.get((cell.case, frontend, cell.target))
        if side.lacks(frontend):
            return side
        if old and is_measured(old) and (old.outcome != "compiled" or within_reach(case, old, cell)):
            return side
    return None


def is_measured(cell: Cell) -> bool:
    """Whether the cell says anything of TVM. An onnx or numpy that is too old for the case does not."""
    return cell.outcome not in ("not-run", "broken") and not cell.has_reason("old-package")


def fails_the_gate(case: CaseInfo, old: Cell, new: Cell) -> bool:
    """Whether what worked no longer does, or a failure has become a silent wrong result or a crash."""
    if not (is_measured(new) and within_reach(case, old, new)):
        return False
    if old.outcome in FAILURES:
        return new.outcome in ("wrong", "crash") and new.outcome != old.outcome
    return classify(old.outcome, new.outcome) in ("regression", "removed")


def kind_of(case: CaseInfo, old: Cell, new: Cell, edited: bool) -> Kind:
    if fails_the_gate(case, old, new):
        return "regression"
    if not is_measured(new):
        return "unmeasured"
    kind = classify_cells(case, old, new)
    # An edit of the case may be all that fixed it, or that changed its message.
    return "changed-case" if edited and kind != "same" else kind


def excuses(change: Change, rerun: Cell) -> bool:
    """Whether a rerun of the new side came out as well as the baseline did."""
    old = change.cells[0]
    ran_as_far = is_measured(rerun) and within_reach(change.case, old, rerun)
    return rerun.outcome == "pass" or (ran_as_far and not fails_the_gate(change.case, old, rerun))


def went_unchecked(changes: Sequence[Change]) -> bool:
    """Whether a build's cells checked none of the baseline's passes that they were set against."""
    of_passes = [change for change in changes if change.old and change.old.outcome == "pass"]
    return not any(change.compared for change in of_passes or changes)
