"""This module classifies the change from how a cell ended before to how it ends now."""

import math
from typing import Literal, NamedTuple, TypeAlias

from tvm_matrix.model import (
    FAILURES,
    STAGES,
    TARGET_INFO,
    VERDICTS,
    Brief,
    CaseInfo,
    Cell,
    Frontend,
    Lane,
    Outcome,
    Target,
)

Kind: TypeAlias = Literal[
    "regression",
    "waived",
    "worse",  # a refusal became a wrong result, a crash or a hang, or one of the last two a wrong result
    "fixed",
    "supported",
    "compiles",  # CUDA code that did not compile now does, and has not run
    "message-better",
    "message-worse",
    "removed",
    "added",  # the older side lacked what the case uses
    "behaviour",  # the values changed where ONNX does not settle them
    "different",  # fails on both sides, in different ways
    "build-fault",
    "flaky",
    "same",
    "new-case",
    "changed-case",
    "unmeasured",  # one side has no verdict to compare with
]
Confirmation: TypeAlias = Literal["confirmed", "unconfirmed"]

# The kinds that claim something about TVM.
CLAIMS: frozenset[Kind] = frozenset({
    "regression", "worse", "fixed", "supported", "compiles", "message-better", "message-worse", "different",
    "behaviour",
})  # fmt: skip
NOT_COMPARED: frozenset[Kind] = frozenset({"new-case", "changed-case", "unmeasured"})
# How much harm a failure does before anyone notices it.
HARM: dict[Outcome, int] = {"wrong": 4, "crash": 3, "timeout": 2, "error": 1, "unsupported": 0}


class Pairing(NamedTuple):
    """A pairing says which lane of the older build is set against which of the newer."""

    old: Frontend
    new: Frontend
    target: Target

    @property
    def old_lane(self) -> Lane:
        return Lane(self.old, self.target)

    @property
    def new_lane(self) -> Lane:
        return Lane(self.new, self.target)

    def __str__(self) -> str:
        frontend = self.old.title() if self.old == self.new else f"{self.old.title()} → {self.new.title()}"
        return f"{frontend}, {TARGET_INFO[self.target].label}"


class Change(NamedTuple):
    kind: Kind
    case: CaseInfo
    lane: Pairing
    old: Cell | None
    new: Cell | None
    confirmation: Confirmation | None = None
    # Why it is flaky, unconfirmed or waived.
    detail: str = ""
    link: str | None = None

    @property
    def cells(self) -> tuple[Cell, Cell]:
        assert self.old and self.new
        return self.old, self.new

    @property
    def counted(self) -> "Counted":
        old, new = (cell.outcome if cell else None for cell in (self.old, self.new))
        return Counted(self.kind, self.lane, old, new, self.case.invalid)


class Counted(NamedTuple):
    """What a pair of cells is counted under. Most pairs are only counted, because nothing changed in them."""

    kind: Kind
    lane: Pairing
    old: Outcome | None
    new: Outcome | None
    invalid: bool

    @property
    def compared(self) -> bool:
        """Whether two measurements were set against each other. Two absences are none."""
        return self.kind not in NOT_COMPARED and (self.old, self.new) != ("n/a", "n/a")


def classify(old: Outcome, new: Outcome) -> Kind:
    match old, new:
        case ("not-run" | "broken", _) | (_, "not-run" | "broken"):
            return "unmeasured"
        case _ if old == new:
            return "same"
        case "n/a", _:
            return "added"
        case _, "n/a":
            return "same" if old in FAILURES else "removed"
        # A pass or a wrong result needs a run, which `compiled` never had.
        case ("pass", "compiled") | ("compiled", "pass" | "wrong"):
            return "unmeasured"
        case "pass" | "compiled", _:
            return "regression"
        case _, "pass":
            return "supported" if old == "unsupported" else "fixed"
        case _, "compiled":
            return "compiles"
    return "worse" if HARM[new] > max(HARM["error"], HARM[old]) else "different"


def classify_cells(case: CaseInfo, old: Cell, new: Cell) -> Kind:
    """Classifies two cells by their outcomes, and corrects that by what the outcomes do not show."""
    kind = classify(old.outcome, new.outcome)
    if old.is_unspecified or new.is_unspecified:
        kind = _with_unspecified_values(old, new)
    elif old.outcome == new.outcome and old.grade == new.grade:
        return kind
    if (kind != "same" or old.outcome != new.outcome) and not _comparable(case, old, new):
        return "unmeasured"
    graded = "wrong" not in (old.outcome, new.outcome) and old.grade != new.grade
    if kind in ("same", "different") and graded and old.grade is not None and new.grade is not None:
        moved: Kind = "message-better" if new.grade > old.grade else "message-worse"
        kind = "different" if _got_further(case, old, new) else moved
    if kind in CLAIMS and (old.flaky or new.flaky):
        return "flaky"
    # On a pass too: a fault of the build may be all that refused an invalid program.
    if kind in CLAIMS and (old.caveat or new.caveat):
        return "build-fault"
    return kind


def _with_unspecified_values(old: Cell, new: Cell) -> Kind:
    """Values that ONNX does not settle are no failure, and no pass either, so they never show a fix."""
    kind = classify(as_if_settled(old.brief), as_if_settled(new.brief))
    if kind not in ("same", "fixed", "supported"):
        return kind
    return "same" if old.mismatch == new.mismatch else "behaviour"


def as_if_settled(cell: Brief) -> Outcome:
    return "pass" if cell.unspecified else cell.outcome


def _got_further(case: CaseInfo, old: Cell, new: Cell) -> bool:
    """Whether the older failure went away, and uncovered another. Their messages are about two things."""
    if case.invalid or not (old.stage and new.stage):
        return False
    admitted = (old.outcome, old.stage) == ("unsupported", "import") and new.outcome != "unsupported"
    return STAGES.index(new.stage) > STAGES.index(old.stage) or (admitted and old.signature != new.signature)


def within_reach(case: CaseInfo, old: Brief, new: Brief) -> bool:
    """Whether two cells compare. They do not if one was only compiled, and the other's result needs a run."""
    for one, other in ((old, new), (new, old)):
        if one.outcome == "compiled" and other.outcome in VERDICTS:
            return not (other.outcome in ("pass", "wrong") or other.ran or case.invalid)
    return True


def _comparable(case: CaseInfo, old: Cell, new: Cell) -> bool:
    if "compiled" in (old.outcome, new.outcome) and not FAILURES.isdisjoint((old.outcome, new.outcome)):
        return within_reach(case, old.brief, new.brief)
    for one, other in ((old, new), (new, old)):
        # It lacks a recent onnx or numpy, which is no feature of TVM.
        if one.has_reason("old-package"):
            return False
        # The side that finished was given more time than the other.
        if seconds_taken(other) > (time_limit(one) or math.inf) and other.outcome != "timeout":
            return False
    return True


def seconds_taken(cell: Cell) -> float:
    return sum(filter(math.isfinite, cell.seconds.values()))


def time_limit(cell: Cell) -> float | None:
    """Returns the limit in seconds, if the cell hit it."""
    return cell.reason.limit if cell.reason and cell.has_reason("time-limit") else None


def memory_limit(cell: Cell) -> float | None:
    """Returns the limit in MiB, if the cell hit it."""
    return cell.reason.limit if cell.reason and cell.has_reason("memory-limit") else None
