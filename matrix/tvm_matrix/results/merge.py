"""Merges results folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.judge.cells import in_order
from tvm_matrix.judge.outputs import tolerances
from tvm_matrix.judge.readings import draw_mismatches
from tvm_matrix.model import CellKey, Expectation, Record, Report, Results
from tvm_matrix.results.joining import Part, Verdict, merge_records, merge_results
from tvm_matrix.results.opening import load_report, report_of
from tvm_matrix.store.folder import has_record, read_record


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
    # These say how well the oracle knows the case, and an earlier release of ours knew less.
    measured = (
        "outputs",
        "noise",
        "further",
        "scaled",
        "undefined",
        "others",
        "may_refuse",
        "doubtful_inputs",
    )
    if first.model_copy(update={name: getattr(second, name) for name in measured}) != second:
        return False
    # A record from before noise was measured has none, and its case is the same for all that.
    measuring = max(first, second, key=lambda expectation: expectation.scaled)
    allowed = tolerances(measuring, measuring.noise)
    pairs = ((first, second), (second, first))
    # Only the one that knows which places are undefined can leave them out.
    knowing = [pair for pair in pairs if pair[0].undefined] or pairs
    try:
        return not any(draw_mismatches(one.draws[0], other.outputs or (), allowed) for one, other in knowing)
    except (ValueError, TypeError):
        return False


def merge_folders(folders: Sequence[Path]) -> Merged:
    if all(map(has_record, folders)):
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
    observed = {cell.key for _, part in parts for cell in part.cells if not cell.has_reason("lost-shard")}
    merged = merge_results((name, _without_pending(part, observed)) for name, part in parts)
    judges = {part.judge for _, part in parts}
    results = in_order(merged.builds, merged.cases, merged.cells).model_copy(
        update={
            "pending": len(merged.cells) - len(observed),
            "judge": judges.pop() if len(judges) == 1 else None,
        }
    )
    return Merged(Report(results, None), _lost_shards([part for _, part in parts]))


def _without_pending(part: Results, observed: set[CellKey]) -> Results:
    cells = (cell for cell in part.cells if not cell.has_reason("lost-shard") or cell.key not in observed)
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
