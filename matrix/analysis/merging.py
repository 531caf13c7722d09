"""Merges results folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from matrix.analysis.reports import load_report, report_of
from matrix.catalog.builds import release_order
from matrix.judge.cells import PENDING
from matrix.judge.numeric import first_mismatch
from matrix.model import CellKey, Expectation, Record, Report, Results
from matrix.store.folder import RECORD_FILE, read_record
from matrix.store.merge import Part, Verdict, merge_records, merge_results


class Merged(NamedTuple):
    report: Report
    # Shards that are missing, where nothing tells which cells they held.
    lost: tuple[str, ...] = ()


def same_expectation(first: Expectation, second: Expectation) -> bool:
    """Within the case's own tolerance, since the oracle rounds differently on different processors."""
    if first == second:
        return True
    if first.outputs is None or second.outputs is None:
        return False
    if first.model_copy(update={"outputs": second.outputs}) != second:
        return False
    try:
        return not any(
            first_mismatch(*pair, first.rtol, first.atol)
            for pair in ((first.outputs, second.outputs), (second.outputs, first.outputs))
        )
    except (ValueError, TypeError):
        return False


def merge_folders(folders: Sequence[Path]) -> Merged:
    if all((folder / RECORD_FILE).exists() for folder in folders):
        return Merged(report_of(merge_observations(folders)))
    return merge_verdicts([(str(folder), load_report(folder, with_logs=False).results) for folder in folders])


def merge_observations(folders: Sequence[Path]) -> Record:
    return merge_records(map(_part, folders), same_expectation)


def _part(folder: Path) -> Part:
    @cache
    def verdicts() -> dict[CellKey, Verdict]:
        return {
            cell.key: Verdict(cell.outcome, cell.stage)
            for cell in load_report(folder, with_logs=False).results.cells
        }

    return Part(str(folder), read_record(folder), lambda key: verdicts().get(key, Verdict("not-run", None)))


def merge_verdicts(parts: Sequence[tuple[str, Results]]) -> Merged:
    # A pending cell is no observation, so anything else that a part says of it replaces it.
    observed = {cell.key for _, part in parts for cell in part.cells if cell.message != PENDING.detail}
    merged = merge_results((name, _without_pending(part, observed)) for name, part in parts)
    builds = sorted(merged.builds, key=release_order)
    column = {build.id: index for index, build in enumerate(builds)}
    cells = sorted(
        merged.cells, key=lambda cell: (cell.case, column[cell.build], cell.frontend != "relay", cell.target)
    )
    judges = {part.judge for _, part in parts}
    results = Results(
        format=1,
        builds=tuple(builds),
        cases=tuple(sorted(merged.cases, key=lambda case: case.id)),
        cells=tuple(cells),
        pending=len(cells) - len(observed),
        judge=judges.pop() if len(judges) == 1 else None,
    )
    return Merged(Report(results, None), _lost_shards([part for _, part in parts]))


def _without_pending(part: Results, observed: set[CellKey]) -> Results:
    cells = (cell for cell in part.cells if cell.message != PENDING.detail or cell.key not in observed)
    return part.model_copy(update={"cells": tuple(cells)})


def _lost_shards(parts: Sequence[Results]) -> tuple[str, ...]:
    whole = {build.id for part in parts if not part.shard for build in part.builds}
    numbers: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for part in parts:
        if found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", part.shard or ""):
            for build in {build.id for build in part.builds} - whole:
                numbers[build, int(found[2])].add(int(found[1]))
    return tuple(
        f"{number}/{total} of {build}"
        for (build, total), present in sorted(numbers.items())
        for number in range(1, total + 1)
        if number not in present
    )
