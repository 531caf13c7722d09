"""Joins the parts of a run. Each rule goes by content alone, so order and grouping never matter."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from tvm_matrix.errors import BadInput
from tvm_matrix.model import (
    BuildInfo,
    CaseInfo,
    Cell,
    CellKey,
    Expectation,
    Observation,
    Outcome,
    Record,
    Results,
    Stage,
    strength,
)

K = TypeVar("K")
V = TypeVar("V")
Seen = TypeVar("Seen", Observation, Cell)
Agree: TypeAlias = Callable[[Expectation, Expectation], bool]

_MACHINE = ("gpu", "driver", "cuda_arch")
_LATEST = ("measured", "torch")
_SHOWN_CONFLICTS = 10


class Verdict(NamedTuple):
    outcome: Outcome
    stage: Stage | None

    @property
    def strength(self) -> int:
        return strength(self.outcome)

    def contradicts(self, other: "Verdict") -> bool:
        if min(self.strength, other.strength) < strength("pass"):
            return False
        # Where a limit strikes depends on the machine.
        staged = self.stage and other.stage and self.outcome not in ("timeout", "crash")
        return self.outcome != other.outcome or bool(staged and self.stage != other.stage)

    def __str__(self) -> str:
        return f"{self.outcome} at {self.stage}" if self.stage else self.outcome


class Part(NamedTuple):
    name: str
    record: Record
    # Asked only about a cell that another part has too.
    verdict: Callable[[CellKey], Verdict]


class _ConflictError(Exception):
    """Takes what differs, and its value in each of the two parts."""


class _Union(Generic[K, V]):
    """A dictionary that joins what it is given twice, and notes what cannot be joined."""

    def __init__(self, join: Callable[[V, V], V], conflicts: list[str]) -> None:
        self.items: dict[K, V] = {}
        self._sources: dict[K, str] = {}
        self._join, self._conflicts = join, conflicts

    def add(self, source: str, items: Iterable[tuple[K, V]]) -> None:
        for key, new in items:
            if key not in self.items:
                self.items[key], self._sources[key] = new, source
                continue
            old = self.items[key]
            try:
                joined = self.items[key] = self._join(old, new)
            except _ConflictError as conflict:
                what, before, after = conflict.args
                name = " ".join(key) if isinstance(key, tuple) else key
                self._conflicts.append(
                    f"{name} {what} {before} in {self._sources[key]}, but {after} in {source}"
                )
            else:
                if joined != old:
                    self._sources[key] = source


def merge_records(parts: Iterable[Part], agree: Agree) -> Record:
    """Takes one part at a time, because each repeats the expected outputs of the whole run."""
    conflicts: list[str] = []
    builds = _Union[str, BuildInfo](_join_builds, conflicts)
    cases = _Union[str, CaseInfo](_join_cases, conflicts)
    expectations = _Union[str, Expectation](lambda a, b: _join_expectations(a, b, agree), conflicts)
    cells = _Union[CellKey, _Witness](_join_witnesses, conflicts)
    planned: set[CellKey] = set()
    for name, record, verdict in parts:
        builds.add(name, record.builds.items())
        cases.add(name, record.cases.items())
        expectations.add(name, record.expectations.items())
        cells.add(name, ((key, _Witness(key, seen, verdict)) for key, seen in record.observations.items()))
        planned |= record.pending
    _refuse(conflicts)
    return Record(
        builds=dict(sorted(builds.items.items())),
        cases=dict(sorted(cases.items.items())),
        expectations=expectations.items,
        observations={key: witness.observation for key, witness in cells.items.items()},
        pending=frozenset(planned - cells.items.keys()),
    )


def merge_results(parts: Iterable[tuple[str, Results]]) -> Results:
    """For folders that have verdicts but no observations. The caller puts the items in order."""
    conflicts: list[str] = []
    builds = _Union[str, BuildInfo](_join_builds, conflicts)
    cases = _Union[str, CaseInfo](_join_cases, conflicts)
    cells = _Union[CellKey, Cell](_join_cells, conflicts)
    for name, results in parts:
        builds.add(name, ((build.id, build) for build in results.builds))
        cases.add(name, ((case.id, case) for case in results.cases))
        cells.add(name, ((cell.key, cell) for cell in results.cells))
    _refuse(conflicts)
    return Results(
        format=1,
        builds=tuple(builds.items.values()),
        cases=tuple(cases.items.values()),
        cells=tuple(cells.items.values()),
    )


def _refuse(conflicts: list[str]) -> None:
    if conflicts:
        lines = conflicts[:_SHOWN_CONFLICTS]
        if len(conflicts) > len(lines):
            lines.append(f"and {len(conflicts) - len(lines)} more")
        raise BadInput(
            "The results conflict, so nothing was merged:\n"
            + "".join(f"  {line}\n" for line in lines)
            + "Merge parts of one run. To see what changed between two runs, use `tvm-matrix check`."
        )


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


def _join_expectations(first: Expectation, second: Expectation, agree: Agree) -> Expectation:
    if first == second:
        return first
    if not agree(first, second):
        raise _ConflictError("has", "one expectation", "another")
    return max(first, second, key=Expectation.model_dump_json)


class _Witness(NamedTuple):
    key: CellKey
    observation: Observation
    verdict: Callable[[CellKey], Verdict]


def _join_witnesses(first: _Witness, second: _Witness) -> _Witness:
    pairs = [(witness.observation, witness.verdict(witness.key)) for witness in (first, second)]
    observation, verdict = _stronger(*pairs)
    return _Witness(first.key, observation, lambda _: verdict)


def _join_cells(first: Cell, second: Cell) -> Cell:
    return _stronger(*((cell, Verdict(cell.outcome, cell.stage)) for cell in (first, second)))[0]


def _stronger(first: tuple[Seen, Verdict], second: tuple[Seen, Verdict]) -> tuple[Seen, Verdict]:
    if first[1].contradicts(second[1]):
        raise _ConflictError("is", first[1], second[1])

    def rank(pair: tuple[Seen, Verdict]) -> tuple[object, ...]:
        seen, verdict = pair
        return verdict.strength, bool(verdict.stage), seen.flaky, bool(seen.timing), seen.model_dump_json()

    return max(first, second, key=rank)
