"""This module groups the failures of a grid by cause, and finds what triggers each.

A case's neighbours are the cases of the same operator that have only some of its features. The simplest
neighbour that fails in the same way is its root. The features that set the root apart from its nearest
passing neighbours are the trigger.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from tvm_matrix.files import digest
from tvm_matrix.judge.messages.signature import gist
from tvm_matrix.model import FAILURES, CaseInfo, Cell, ColumnKey, GridPoint
from tvm_matrix.store.verdicts import Verdicts

_PASSES = ""
_KEY_LENGTH = 10


@dataclass
class GridCause:
    # This is the cause's cell with the fewest features, on the newest build that has it.
    simplest: Cell
    # Each trigger in words, with the number of its cells. An operator whose plain case fails has none.
    triggers: Counter[str] = field(default_factory=Counter)
    operators: Counter[str] = field(default_factory=Counter)
    cases: Counter[ColumnKey] = field(default_factory=Counter)


class GridCauses(NamedTuple):
    causes: dict[str, GridCause]
    # The key of each failing cell's cause, by its case and column.
    keys: dict[tuple[str, ColumnKey], str]


def grid_causes(verdicts: Verdicts) -> GridCauses:
    found = GridCauses({}, {})
    points = {name: point for name, case in verdicts.cases.items() if (point := case.grid_point)}
    # Messages are one cause if their signatures agree, or their gists do.
    message_keys: dict[str, str] = {}
    for column in reversed(verdicts.counts) if points else ():
        briefs = {name: brief for name, brief in verdicts.briefs(column).items() if name in points}
        cells = (verdicts.cell(name, column) for name, brief in briefs.items() if brief.outcome in FAILURES)
        failing = {points[cell.case]: cell for cell in cells if cell}
        ways = {points[name]: _PASSES for name, brief in briefs.items() if brief.outcome == "pass"}
        ways |= {point: _way_of_failing(cell) for point, cell in failing.items()}
        for point, cell in failing.items():
            root, trigger = root_and_trigger(point, ways)
            key = _key_of_message(cell, message_keys) if cell.has_a_message else _key(cell, root, trigger)
            found.keys[cell.case, column] = key
            cause = found.causes.setdefault(key, GridCause(cell))
            if len(point.features) < len(points[cause.simplest.case].features):
                cause.simplest = cell
            cause.operators[point.operator] += 1
            cause.cases[column] += 1
            cause.triggers.update([_in_words(verdicts.cases[root.id], trigger)] if trigger else [])
    return found


def root_and_trigger(point: GridPoint, ways: Mapping[GridPoint, str]) -> tuple[GridPoint, tuple[str, ...]]:
    """`ways` says how each case with a verdict fails, and is empty text for a pass.

    The trigger is empty if no neighbour passes, because then nothing shows what the failure depends on.
    """
    root = next(one for one in _neighbours(point) if ways.get(one) == ways[point])
    passing = [set(one.features) for one in _neighbours(root) if ways.get(one) == _PASSES]
    nearest = [one for one in passing if not any(one < other for other in passing)]
    return root, tuple(feature for feature in root.features if any(feature not in one for one in nearest))


def _neighbours(point: GridPoint) -> Iterator[GridPoint]:
    """Yields the simplest first, and the point itself last."""
    for size in range(len(point.features) + 1):
        yield from (point._replace(features=some) for some in combinations(point.features, size))


def _way_of_failing(cell: Cell) -> str:
    if cell.has_a_message:
        return cell.signature or cell.outcome
    return cell.mismatch.aspect if cell.mismatch else cell.outcome


def _key_of_message(cell: Cell, keys: dict[str, str]) -> str:
    names = _way_of_failing(cell), gist(cell.message)
    key = next((keys[name] for name in names if name in keys), names[0])
    keys |= {name: key for name in names if name and name not in keys}
    return key


def _key(cell: Cell, root: GridPoint, trigger: tuple[str, ...]) -> str:
    """With no message, only the operator and the kinds of the features tell two causes apart."""
    kinds = [feature.partition("=")[0] for feature in trigger or root.features]
    return digest(_way_of_failing(cell), cell.frontend, root.operator, kinds)[:_KEY_LENGTH]


def _in_words(root: CaseInfo, trigger: tuple[str, ...]) -> str:
    features = GridPoint.of(root.id).features
    # A user's own case in such a suite may have no word for each part of its id.
    words = dict(zip(features, root.tags, strict=False))
    return " and ".join(words.get(feature, feature) for feature in trigger)
