"""Joins the parts of a run. Each rule goes by content alone, so order and grouping never matter."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from tvm_matrix.errors import BadInput
from tvm_matrix.model import BuildInfo, CaseInfo, Cell, ColumnKey, Entry, Expectation, Row, strength
from tvm_matrix.results.expectations import same_expectation
from tvm_matrix.results.matrix import Matrix, MatrixWriter, carried, rows_side_by_side

T = TypeVar("T")

_MACHINE = ("gpu", "driver", "cuda_arch")
_LATEST = ("measured", "torch")
_SHOWN_CONFLICTS = 10


class Merged(NamedTuple):
    matrix: Matrix
    # Shards that are missing, where nothing tells which cells they held.
    lost: tuple[str, ...]


class _ConflictError(Exception):
    """Takes what differs, and its value in each of the two parts."""


class _Conflicts:
    """Joins what several parts say of one thing, and notes what cannot be joined."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._count = names, 0
        self._shown: list[str] = []

    def join(self, subject: str, by_part: Mapping[int, T], join: Callable[[T, T], T]) -> tuple[int, T]:
        """The joined value, and the part that it last came from."""
        (source, value), *others = by_part.items()
        for part, other in others:
            try:
                joined = join(value, other)
            except _ConflictError as conflict:
                what, before, after = conflict.args
                self._count += 1
                if self._count <= _SHOWN_CONFLICTS:
                    first, second = self._names[source], self._names[part]
                    self._shown.append(f"{subject} {what} {before} in {first}, but {after} in {second}")
            else:
                source, value = (source if joined == value else part), joined
        return source, value

    def refuse_any(self) -> None:
        if self._count:
            rest = [f"and {self._count - len(self._shown)} more"] if self._count > len(self._shown) else []
            raise BadInput(
                "The results conflict, so nothing was merged:\n"
                + "".join(f"  {line}\n" for line in (*self._shown, *rest))
                + "Merge parts of one run. To see what changed between two runs, use `tvm-matrix check`."
            )


def merge(parts: Sequence[tuple[str, Matrix]]) -> Merged:
    """Each part comes with its name, for the message about a conflict."""
    conflicts, matrices = _Conflicts([name for name, _ in parts]), [matrix for _, matrix in parts]
    builds = {
        name: conflicts.join(
            name, {n: m.builds[name] for n, m in enumerate(matrices) if name in m.builds}, _join_builds
        )[1]
        for name in sorted({name for matrix in matrices for name in matrix.builds})
    }
    writer = MatrixWriter(builds)
    for rows in rows_side_by_side(matrix.rows() for matrix in matrices):
        whole = _joined_case(rows, conflicts)
        for column, by_part in _entries_by_column(rows).items():
            part, entry = conflicts.join(f"{whole.case.id} {' '.join(column)}", by_part, _stronger)
            source = rows[part], matrices[part].builds[column.build]
            whole.entries[column] = carried(entry, source, (whole, builds[column.build]))
        writer.add(whole)
    conflicts.refuse_any()
    return Merged(
        writer.finish(), () if all(one.has_observations for one in matrices) else _lost_shards(matrices)
    )


def _joined_case(rows: Mapping[int, Row], conflicts: _Conflicts) -> Row:
    name = next(iter(rows.values())).case.id
    _, case = conflicts.join(name, {part: row.case for part, row in rows.items()}, _join_cases)
    expected = {part: row.expected for part, row in rows.items() if row.expected}
    return Row(case, conflicts.join(name, expected, _join_expectations)[1] if expected else None, {})


def _entries_by_column(rows: Mapping[int, Row]) -> dict[ColumnKey, dict[int, Entry]]:
    found: defaultdict[ColumnKey, dict[int, Entry]] = defaultdict(dict)
    for part, row in rows.items():
        for column, entry in row.entries.items():
            found[column][part] = entry
    return found


def _require_equal(what: str, first: str | None, second: str | None) -> None:
    if first and second and first != second:
        raise _ConflictError(what, first, second)


def _join_builds(first: BuildInfo, second: BuildInfo) -> BuildInfo:
    _require_equal("is version", first.version, second.version)
    _require_equal("is the install", first.install, second.install)
    # Without a GPU, the architecture is only a setting.
    machines = [build for build in (first, second) if build.gpu] or [first, second]
    update = {name: _unite(getattr(build, name) for build in machines) for name in _MACHINE}
    update["simulated_arch"] = _unite((first.simulated_arch, second.simulated_arch))
    update |= {name: max(getattr(first, name) or "", getattr(second, name) or "") or None for name in _LATEST}
    return max(first, second, key=_knowledge).model_copy(update=update)


def _knowledge(build: BuildInfo) -> tuple[object, ...]:
    """A build that ran anywhere is ready: the cells of a part where it did not say so themselves."""
    ran = bool(build.install or build.version)
    return (
        bool(build.install),
        bool(build.version),
        ran and build.status == "ready",
        ("ready", "not-run", "broken").index(build.status),
        not build.recorded,
        build.model_dump_json(exclude={*_MACHINE, *_LATEST, "simulated_arch"}),
    )


def _unite(lists: Iterable[str | None]) -> str | None:
    return ", ".join(sorted({name for names in lists if names for name in names.split(", ")})) or None


def _join_cases(first: CaseInfo, second: CaseInfo) -> CaseInfo:
    if first == second:
        return first
    _require_equal("has the digest", first.digest, second.digest)
    if first.digest and second.digest and first.invalid != second.invalid:
        raise _ConflictError("is", *("invalid" if case.invalid else "valid" for case in (first, second)))
    return max(
        first, second, key=lambda case: (bool(case.digest), bool(case.listing), case.model_dump_json())
    )


def _join_expectations(first: bytes, second: bytes) -> bytes:
    if first != second and not same_expectation(*map(Expectation.model_validate_json, (first, second))):
        raise _ConflictError("has", "one expectation", "another")
    return max(first, second)


def _stronger(first: Entry, second: Entry) -> Entry:
    if first.is_pending or second.is_pending:
        return max(first, second, key=lambda entry: (not entry.is_pending, not entry.final))
    if first.cell and second.cell and _contradict(first.cell, second.cell):
        raise _ConflictError("is", _ending(first.cell), _ending(second.cell))
    return max(first, second, key=_rank)


def _rank(entry: Entry) -> tuple[object, ...]:
    cell = entry.cell
    assert cell
    content = entry.stored or cell.model_dump_json().encode()
    return strength(cell.outcome), bool(cell.stage), cell.flaky, bool(cell.timing), not entry.final, content


def _contradict(first: Cell, second: Cell) -> bool:
    if min(strength(first.outcome), strength(second.outcome)) < strength("pass"):
        return False
    # Where a limit strikes depends on the machine.
    staged = first.stage and second.stage and first.outcome not in ("timeout", "crash")
    return first.outcome != second.outcome or bool(staged and first.stage != second.stage)


def _ending(cell: Cell) -> str:
    return f"{cell.outcome} at {cell.stage}" if cell.stage else cell.outcome


def _lost_shards(parts: Sequence[Matrix]) -> tuple[str, ...]:
    whole = {name for part in parts if not part.verdicts.header.shard for name in part.builds}
    numbers: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for part in parts:
        if found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", part.verdicts.header.shard or ""):
            for build in part.builds.keys() - whole:
                numbers[build, int(found[2])].add(int(found[1]))
    return tuple(
        f"{number}/{total} of {build}"
        for (build, total), present in sorted(numbers.items())
        for number in range(1, total + 1)
        if number not in present
    )
