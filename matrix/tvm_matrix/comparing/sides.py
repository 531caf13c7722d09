"""One build's cells in a matrix, as a side of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tvm_matrix.catalog.builds import canonical_id, catalog
from tvm_matrix.errors import BadInput, suggest
from tvm_matrix.model import FRONTENDS, Brief, BuildInfo, CaseInfo, Cell, ColumnKey, Frontend, Lane
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.results.overlay import Layer, overlay
from tvm_matrix.results.published import published
from tvm_matrix.store.folder import has_results


@dataclass(frozen=True, eq=False)
class Side:
    build: BuildInfo
    matrix: Matrix

    @property
    def cases(self) -> dict[str, CaseInfo]:
        return self.matrix.verdicts.cases

    @cached_property
    def lanes(self) -> list[Lane]:
        return [column.lane for column in self.matrix.verdicts.counts if column.build == self.build.id]

    def briefs(self, lane: Lane) -> dict[str, Brief]:
        return self.matrix.verdicts.briefs(ColumnKey(self.build.id, *lane))

    def cell(self, case: str, lane: Lane) -> Cell | None:
        return self.matrix.verdicts.cell(case, ColumnKey(self.build.id, *lane))

    @cached_property
    def frontends(self) -> tuple[Frontend, ...]:
        """Those that the build has, and that the run asked for."""
        used = {lane.frontend for lane in self.lanes}
        return tuple(frontend for frontend in FRONTENDS if frontend in used and not self.lacks(frontend))

    @cached_property
    def recorded_cells(self) -> int:
        """How many of its cells an earlier run measured, beside the build's own."""
        return sum(brief.earlier for lane in self.lanes for brief in self.briefs(lane).values())

    def lacks(self, frontend: Frontend) -> bool:
        return frontend in self._lacking

    @cached_property
    def _lacking(self) -> set[Frontend]:
        return set(filter(self._shows_no, FRONTENDS))

    def _shows_no(self, frontend: Frontend) -> bool:
        if self.build.frontends:
            return frontend not in self.build.frontends
        columns = self.matrix.verdicts.counts.items()
        outcomes = {
            one for column, counts in columns if column[:2] == (self.build.id, frontend) for one in counts
        }
        known = catalog().get(self.build.id)
        if known and known.frontends and outcomes <= {"n/a"}:
            return frontend not in known.frontends
        return outcomes == {"n/a"}


def sides_of(matrix: Matrix) -> dict[str, Side]:
    return {name: Side(build, matrix) for name, build in matrix.builds.items()}


def sides_with_published(folder: Path, wanted: Sequence[str]) -> dict[str, Side]:
    """The folder's builds, and the published results of those wanted that it has not measured.

    Where all that are wanted are published, the folder's cells add to theirs.
    """
    own = open_matrix(folder) if has_results(folder) else None
    sides = sides_of(own) if own else {}
    measured = {name: side.build for name, side in sides.items() if side.build.status != "not-run"}
    names, recorded = set(map(canonical_id, wanted)), Matrix(published().verdicts)
    fresh = names & measured.keys()
    if own and fresh and all(_stands_for(recorded.builds.get(name), measured.get(name)) for name in names):
        layers = Layer.of(recorded, names), Layer.of(Matrix(own.verdicts), fresh)
        return sides | sides_of(overlay(*layers, keep_other_installs=True).matrix)
    return sides | {name: side for name, side in sides_of(recorded).items() if name in names - fresh}


def _stands_for(recorded: BuildInfo | None, fresh: BuildInfo | None) -> bool:
    """A user's own install is another TVM, whatever its id."""
    if recorded is None or fresh is None:
        return recorded is not None
    return fresh.status == "ready" and fresh.kind != "user" and fresh.version == recorded.version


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


def edited_cases(old: Matrix, new: Matrix) -> set[str]:
    """The cases whose program, inputs or expectation differ between the two."""

    def is_edited(name: str) -> bool:
        before, after = old.verdicts.cases[name], new.verdicts.cases[name]
        if (
            before.digest
            and after.digest
            and (before.digest, before.invalid) != (after.digest, after.invalid)
        ):
            return True
        digests = {matrix.verdicts.expectation_digests[name] for matrix in (old, new)}
        if len(digests) == 1 or not (old.has_observations and new.has_observations):
            return False
        # This import is late, because it brings numpy, which few comparisons need.
        from tvm_matrix.results.expectations import same_expectation

        first, second = old.expectation(name), new.expectation(name)
        return bool(first and second and not same_expectation(first, second))

    return (
        set() if old is new else set(filter(is_edited, old.verdicts.cases.keys() & new.verdicts.cases.keys()))
    )
