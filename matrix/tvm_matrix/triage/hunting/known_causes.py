"""This module gives each cause of failure its keys, and collects the keys that results already show.

A failure with a message is known by its signature, by its gist, and by the line that raised it. A wrong
result, a crash or a hang has no message, so it is known by its operator and by what went wrong. A second
fault of that kind in the same operator therefore counts as known, and is not reported.
"""

from collections.abc import Iterable, Iterator, Sequence

from tvm_matrix.judge.messages.signature import gist, place_of_check
from tvm_matrix.judge.outcome import capture_of
from tvm_matrix.model import FAILURES, HOST_TARGET, Cell, ColumnKey, Observation
from tvm_matrix.results.matrix import Matrix
from tvm_matrix.store.verdicts import Verdicts
from tvm_matrix.triage.search.bench import is_failure


def is_worth_finding(cell: Cell) -> bool:
    mild = cell.mismatch is not None and cell.mismatch.aspect in ("rounding", "unspecified")
    return is_failure(cell) and not (mild or cell.flaky)


def cause_keys(cell: Cell, seen: Observation | None, operator: str | None) -> tuple[str, ...]:
    """`operator` is that of the node at fault. A failure with a message needs none."""
    if cell.has_a_message:
        place = seen and place_of_check(capture_of(seen))
        names = cell.signature, gist(cell.message), place and f"{cell.build} {place}"
        return tuple(f"{cell.frontend} {name}" for name in names if name)
    device = "CPU" if cell.target == HOST_TARGET else "CUDA"
    return (f"{cell.frontend} {device} {operator} {cell.mismatch.aspect if cell.mismatch else cell.outcome}",)


def shown_by(results: Iterable[Matrix], searched: Sequence[ColumnKey]) -> set[str]:
    """Returns the keys of the failures that these results have on the builds to be searched."""
    return {
        key
        for matrix in results
        for column in _speaking_for(matrix.verdicts, searched)
        for key in _keys(matrix, column)
    }


def _speaking_for(verdicts: Verdicts, searched: Sequence[ColumnKey]) -> Iterator[ColumnKey]:
    """Results that lack a build, such as a nightly one, speak for it by their newest."""
    for build, frontend in dict.fromkeys(column[:2] for column in searched):
        failing = [
            column
            for column, counts in verdicts.counts.items()
            if column.frontend == frontend and not FAILURES.isdisjoint(counts)
        ]
        builds = [column.build for column in failing]
        yield from (one for one in failing if one.build == (build if build in builds else builds[-1]))


def _keys(matrix: Matrix, column: ColumnKey) -> Iterator[str]:
    read = set()
    for cell in matrix.verdicts.column(column):
        case = matrix.verdicts.cases[cell.case]
        if is_worth_finding(cell) and not case.invalid:
            # One traceback is enough for each signature.
            row = (
                matrix.row(case.id, [column.build])
                if cell.has_a_message and cell.signature not in read
                else None
            )
            read.add(cell.signature)
            seen = row.entries[column].observation if row else None
            yield from cause_keys(
                cell, seen, case.grid_point.operator if case.grid_point else case.sole_operator
            )
