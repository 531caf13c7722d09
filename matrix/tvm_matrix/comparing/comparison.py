"""Sets the cells of one build against those of another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.catalog.builds import canonical_id, catalog
from tvm_matrix.comparing.changes import CLAIMS, Change, Kind, Pairing, classify_cells
from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import FRONTENDS, TARGETS, BuildInfo, CaseInfo, Cell, Frontend, Record, Report, Target
from tvm_matrix.results.merge import same_expectation
from tvm_matrix.results.opening import load_report, report_of
from tvm_matrix.results.published import over_recorded, recorded_builds, with_recorded
from tvm_matrix.store.folder import has_results


@dataclass(frozen=True)
class Side:
    """One build's part of a report."""

    build: BuildInfo
    cases: dict[str, CaseInfo]
    cells: dict[tuple[str, Frontend, Target], Cell]
    record: Record | None

    @cached_property
    def frontends(self) -> tuple[Frontend, ...]:
        """Those that the build has, and that the run asked for."""
        used = {frontend for _, frontend, _ in self.cells}
        return tuple(frontend for frontend in FRONTENDS if frontend in used and not self.lacks(frontend))

    @property
    def recorded_cells(self) -> int:
        """Those that an earlier run measured, beside the build's own."""
        return sum(cell.provenance is not None for cell in self.cells.values())

    def lacks(self, frontend: Frontend) -> bool:
        return frontend in self._lacking

    @cached_property
    def _lacking(self) -> set[Frontend]:
        return set(filter(self._shows_no, FRONTENDS))

    def _shows_no(self, frontend: Frontend) -> bool:
        if self.build.frontends:
            return frontend not in self.build.frontends
        outcomes = {cell.outcome for cell in self.cells.values() if cell.frontend == frontend}
        known = catalog().get(self.build.id)
        if known and known.frontends and outcomes <= {"n/a"}:
            return frontend not in known.frontends
        return outcomes == {"n/a"}


class Comparison(NamedTuple):
    old: Side
    new: Side
    changes: tuple[Change, ...]

    @property
    def name(self) -> str:
        return f"{self.old.build.id}-to-{self.new.build.id}"

    @property
    def removed_frontends(self) -> tuple[Frontend, ...]:
        return tuple(frontend for frontend in self.old.frontends if self.new.lacks(frontend))

    def of_kind(self, *kinds: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind in kinds]


def sides_of(report: Report) -> dict[str, Side]:
    cases = {case.id: case for case in report.results.cases}
    sides = {build.id: Side(build, cases, {}, report.record) for build in report.results.builds}
    for cell in report.results.cells:
        sides[cell.build].cells[cell.case, cell.frontend, cell.target] = cell
    return sides


def sides_with_published(folder: Path, wanted: Sequence[str]) -> dict[str, Side]:
    """The folder's builds, and the published results of those wanted that it has not measured.

    Where all that are wanted are published, the folder's cells add to theirs.
    """
    report = load_report(folder) if has_results(folder) else None
    sides = sides_of(report) if report else {}
    measured = {name: side.build for name, side in sides.items() if side.build.status != "not-run"}
    names, published = sorted(set(map(canonical_id, wanted))), recorded_builds()
    if report and all(_stands_for(published.get(name), measured.get(name)) for name in names):
        return sides | _only(over_recorded(report, names), names)
    lacking = [name for name in names if name in published and name not in measured]
    if not lacking:
        return sides
    own = report.record if report and measured.keys() & names else None
    return sides | _only(report_of(with_recorded(own, lacking)), lacking)


def _stands_for(recorded: BuildInfo | None, fresh: BuildInfo | None) -> bool:
    """A user's own install is another TVM, whatever its id."""
    if recorded is None or fresh is None:
        return recorded is not None
    return fresh.status == "ready" and fresh.kind != "user" and fresh.version == recorded.version


def _only(report: Report, names: Sequence[str]) -> dict[str, Side]:
    return {name: side for name, side in sides_of(report).items() if name in names}


def find_side(sides: dict[str, Side], written: str, where: str) -> Side:
    side = sides.get(written) or sides.get(canonical_id(written))
    if side is None:
        remedy = f"To measure it: tvm-matrix run --tvm {','.join([*sides, written])}"
        raise BadInput(
            " ".join(filter(None, (f"No build '{written}' is in {where}.", suggest(written, sides), remedy)))
        )
    return side


def is_third_party(build: BuildInfo) -> bool:
    known = catalog().get(build.id)
    return build.kind == "third-party" or bool(known and known.kind == "third-party")


def version_of(build: BuildInfo) -> str | None:
    """The upstream release, such as 0.26, even where the results give only an id or a version."""
    found = (
        re.match(r"v?(\d{1,9}\.\d{1,9})", text or "") for text in (build.release, build.version, build.id)
    )
    return next((match[1] for match in found if match), None)


def compare(old: Side, new: Side) -> Comparison:
    changed = edited_cases(old, new)
    cases = sorted({case for side in (old, new) for case, _, _ in side.cells})
    other_onnx = old.build.onnx != new.build.onnx
    changes = []
    for lane in _pairings(old, new):
        for name in cases:
            before = old.cells.get((name, lane.old, lane.target))
            after = new.cells.get((name, lane.new, lane.target))
            if not (before or after):
                continue
            case = new.cases.get(name) or old.cases[name]
            if _is_of_another_file(case, old.build, before):
                continue
            kind: Kind
            if name in changed:
                kind = "changed-case"
            elif before and after:
                kind = classify_cells(case, before, after)
                # onnx's checker refused the model before TVM saw it, and the newer side has another onnx.
                if before.credit == "onnx" and not case.invalid and other_onnx and kind in CLAIMS:
                    kind = "unmeasured"
            else:
                kind = "unmeasured" if name in old.cases else "new-case"
            # A case written for one frontend is no part of the lane between the two.
            if (before and after) or lane.old == lane.new:
                changes.append(Change(kind, case, lane, before, after))
    changes += _left_without_a_frontend(old, new, changes, changed)
    return Comparison(old, new, tuple(changes))


def _is_of_another_file(case: CaseInfo, old: BuildInfo, before: Cell | None) -> bool:
    """That a build reads a saved file which the older one never could, such as its own, is no fix."""
    from_elsewhere = case.saved is not None and case.saved.writer not in (None, old.id)
    return from_elsewhere and not (before and before.outcome == "pass")


def _left_without_a_frontend(
    old: Side, new: Side, paired: Sequence[Change], changed: set[str]
) -> list[Change]:
    """The cells of a frontend that is gone, where the case has no other to run on."""
    lost = list(filter(new.lacks, old.frontends))
    carried_over = {change.old.key for change in paired if change.old and change.new} if lost else set()
    return [
        Change(
            "changed-case" if name in changed else classify_cells(new.cases[name], before, after),
            new.cases[name],
            Pairing(frontend, frontend, target),
            before,
            after,
        )
        for gone in lost
        for (name, frontend, target), before in old.cells.items()
        if frontend == gone
        and before.key not in carried_over
        and (after := new.cells.get((name, frontend, target)))
    ]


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


def edited_cases(old: Side, new: Side) -> set[str]:
    if old.cases is new.cases:
        return set()
    return {name for name in old.cases.keys() & new.cases.keys() if _has_changed(name, old, new)}


def _has_changed(name: str, old: Side, new: Side) -> bool:
    before, after = old.cases[name], new.cases[name]
    if before.digest and after.digest and (before.digest, before.invalid) != (after.digest, after.invalid):
        return True
    expected = [side.record.expectations.get(name) if side.record else None for side in (old, new)]
    return bool(expected[0] and expected[1] and not same_expectation(expected[0], expected[1]))
