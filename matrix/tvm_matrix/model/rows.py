"""A row holds all the cells of one case. Large results are read and written row by row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tvm_matrix.model.cases import CaseInfo, Expectation
from tvm_matrix.model.observations import CellKey, Observation, Record
from tvm_matrix.model.targets import Lane, Target
from tvm_matrix.model.verdicts import Cell
from tvm_matrix.model.words import Frontend


class ColumnKey(NamedTuple):
    build: str
    frontend: Frontend
    target: Target

    @property
    def lane(self) -> Lane:
        return Lane(self.frontend, self.target)


class Entry(NamedTuple):
    """All that is known of one cell. One that is planned but not observed has no observation."""

    # None until the observation has been judged.
    cell: Cell | None
    # The observation as JSON. Most commands only pass it on, so it is parsed on demand.
    stored: bytes | None
    # The verdict cannot be judged again, because the outputs behind it are not at hand.
    final: bool = False

    @classmethod
    def of(cls, observation: Observation | None) -> Entry:
        return cls(None, as_json(observation) if observation else None)

    @property
    def observation(self) -> Observation | None:
        return Observation.model_validate_json(self.stored) if self.stored else None

    @property
    def is_pending(self) -> bool:
        if self.final:
            return self.cell is not None and self.cell.has_reason("lost-shard")
        return self.stored is None


class Row(NamedTuple):
    case: CaseInfo
    # The expectation as JSON. None for a case of a bare results.json, or one that only another shard made.
    expected: bytes | None
    entries: dict[ColumnKey, Entry]

    @property
    def expectation(self) -> Expectation | None:
        return Expectation.model_validate_json(self.expected) if self.expected else None


def as_json(value: Observation | Expectation) -> bytes:
    return value.model_dump_json(exclude_defaults=True).encode()


def rows_of(record: Record) -> Iterator[Row]:
    """The record's rows in the order of their ids, with nothing judged yet."""
    keys: dict[str, list[CellKey]] = {case: [] for case in record.cases}
    for key in (*record.observations, *record.pending):
        keys[key.case].append(key)
    for case in sorted(keys):
        entries = {ColumnKey(*key[1:]): Entry.of(record.observations.get(key)) for key in keys[case]}
        expectation = record.expectations.get(case)
        yield Row(record.cases[case], as_json(expectation) if expectation else None, entries)
