"""Lists the cells of a run, and splits them into shards."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from tvm_matrix.model import FRONTENDS, TARGETS, Case, CellKey, Frontend, Lane, Observation, Target

Observed: TypeAlias = dict[CellKey, Observation]


class Task(NamedTuple):
    """A task is a cell that is to be observed."""

    case: Case
    build: str
    frontend: Frontend
    target: Target

    @property
    def lane(self) -> Lane:
        return Lane(self.frontend, self.target)

    @property
    def key(self) -> CellKey:
        return CellKey(self.case.info.id, self.build, self.frontend, self.target)


class Shard(NamedTuple):
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def holds_case(self, case_id: str) -> bool:
        # Only the id counts, so machines agree whatever else they select, and each shard has whole rows.
        return zlib.crc32(case_id.encode()) % self.total == self.number - 1


def plan(
    cases: Iterable[Case],
    builds: Sequence[str],
    frontends: Sequence[Frontend] = FRONTENDS,
    targets: Sequence[Target] = TARGETS,
) -> list[Task]:
    return [
        Task(case, build, frontend, target)
        for case in cases
        for build in builds
        for frontend in frontends
        if frontend in case.info.frontends
        for target in targets
        if target in case.program.targets
    ]
