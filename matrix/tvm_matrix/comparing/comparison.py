"""Sets the cells of one build against those of another."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from tvm_matrix.comparing.changes import (
    CLAIMS,
    NOT_COMPARED,
    Change,
    Counted,
    Kind,
    Pairing,
    classify,
    classify_cells,
)
from tvm_matrix.comparing.sides import Side, edited_cases
from tvm_matrix.model import FRONTENDS, TARGETS, Brief, CaseInfo, Frontend

_QUIET_KINDS = NOT_COMPARED | {"same"}


class Pair(NamedTuple):
    """Two cells in brief. They are read whole only if they differ."""

    case: CaseInfo
    lane: Pairing
    old: Brief | None
    new: Brief | None
    old_side: Side
    new_side: Side

    def change(self, kind: Kind) -> Change:
        old = self.old_side.cell(self.case.id, self.lane.old_lane) if self.old else None
        return Change(kind, self.case, self.lane, old, self.new_side.cell(self.case.id, self.lane.new_lane))

    def kind(self) -> Kind:
        """What the two cells come to. Both must be there."""
        assert self.old and self.new
        alike = (self.old.outcome, self.old.grade) == (self.new.outcome, self.new.grade)
        if alike and not (self.old.unspecified or self.new.unspecified):
            return classify(self.old.outcome, self.new.outcome)
        return classify_cells(self.case, *self.change("same").cells)

    def counted(self, kind: Kind) -> Counted:
        old, new = self.old.outcome if self.old else None, self.new.outcome if self.new else None
        return Counted(kind, self.lane, old, new, self.case.invalid)

    def is_quiet(self, kind: Kind) -> bool:
        """Whether there is nothing to say of the pair, so that it need only be counted."""
        old, new = self.old, self.new
        lost_its_verdict = old and new and (old.outcome, new.outcome) == ("pass", "not-run")
        return kind in _QUIET_KINDS and not (lost_its_verdict or (old and old.timed) or (new and new.timed))


class Comparison(NamedTuple):
    old: Side
    new: Side
    # The pairs in which something changed, which were timed, or in which a pass was not run again.
    changes: tuple[Change, ...]
    # The counts of the other pairs.
    quiet: Counter[Counted]
    # Goes through all the pairs again.
    pairs: Callable[[], Iterable[tuple[Kind, Pair]]]

    @property
    def name(self) -> str:
        return f"{self.old.build.id}-to-{self.new.build.id}"

    @property
    def removed_frontends(self) -> tuple[Frontend, ...]:
        return tuple(frontend for frontend in self.old.frontends if self.new.lacks(frontend))

    @property
    def counts(self) -> Counter[Counted]:
        """The counts of all pairs."""
        return self.quiet + Counter(change.counted for change in self.changes)

    @property
    def compared(self) -> int:
        return sum(number for counted, number in self.counts.items() if counted.compared)

    def of_kind(self, *kinds: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind in kinds]

    def every_change(self) -> Iterator[Change]:
        """One for each pair, the quiet ones too. This reads every cell of both sides."""
        kept = iter(self.changes)
        return (pair.change(kind) if pair.is_quiet(kind) else next(kept) for kind, pair in self.pairs())


def compare(old: Side, new: Side) -> Comparison:
    pairs = partial(_pairs, old, new, edited_cases(old.matrix, new.matrix))
    changes, quiet = [], Counter[Counted]()
    for kind, pair in pairs():
        if pair.is_quiet(kind):
            quiet[pair.counted(kind)] += 1
        else:
            changes.append(pair.change(kind))
    return Comparison(old, new, tuple(changes), quiet, pairs)


def _pairs(old: Side, new: Side, edited: set[str]) -> Iterator[tuple[Kind, Pair]]:
    cases, paired = old.cases | new.cases, set()
    gone = list(filter(new.lacks, old.frontends))
    for lane in _pairings(old, new):
        before, after = old.briefs(lane.old_lane), new.briefs(lane.new_lane)
        # A case written for one frontend is no part of the lane between the two.
        names = before.keys() | after.keys() if lane.old == lane.new else before.keys() & after.keys()
        for name in sorted(names):
            pair = Pair(cases[name], lane, before.get(name), after.get(name), old, new)
            if not (pair.case.saved and _is_of_another_file(pair)):
                if lane.old in gone and pair.old and pair.new:
                    paired.add((name, lane.old_lane))
                yield _kind(pair, edited), pair
    # The cells of a frontend that is gone are compared where their case has no other to run on.
    for lane in (Pairing(frontend, frontend, target) for frontend in gone for target in TARGETS):
        before, after = old.briefs(lane.old_lane), new.briefs(lane.new_lane)
        for name in before:
            if name in after and (name, lane.old_lane) not in paired:
                pair = Pair(cases[name], lane, before[name], after[name], old, new)
                yield _kind(pair, edited), pair


def _kind(pair: Pair, edited: set[str]) -> Kind:
    if pair.case.id in edited:
        return "changed-case"
    if not (pair.old and pair.new):
        return "unmeasured" if pair.case.id in pair.old_side.cases else "new-case"
    kind = pair.kind()
    # onnx's checker may have refused the model before TVM saw it, and the newer side has another onnx.
    has_other_onnx = kind in CLAIMS and pair.old_side.build.onnx != pair.new_side.build.onnx
    if has_other_onnx and not pair.case.invalid and pair.change(kind).cells[0].credit == "onnx":
        return "unmeasured"
    return kind


def _is_of_another_file(pair: Pair) -> bool:
    """That a build reads a saved file which the older one never could, such as its own, is no fix."""
    saved = pair.case.saved
    from_elsewhere = saved is not None and saved.writer not in (None, pair.old_side.build.id)
    return from_elsewhere and not (pair.old and pair.old.outcome == "pass")


def _pairings(old: Side, new: Side) -> Iterator[Pairing]:
    before, after = old.frontends, new.frontends
    pairs = [
        (frontend, frontend)
        for frontend in FRONTENDS
        if frontend in (*before, *after) and not (old.lacks(frontend) or new.lacks(frontend))
    ]
    # Two runs of one build that merely asked for different frontends have nothing to compare.
    apart = old.build.id != new.build.id and set(before).isdisjoint(after)
    if "relay" in before and "relax" in after and (apart or new.lacks("relay")):
        pairs.append(("relay", "relax"))
    elif apart and before and after:
        pairs.append(("relax", "relay"))
    pairs = pairs or [(frontend, frontend) for frontend in before or after]
    return (Pairing(*pair, target) for pair in pairs for target in TARGETS)
