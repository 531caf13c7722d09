"""Spares a cell its own child, where the importer has refused another in the same words."""

import re
from typing import TypeAlias

from tvm_matrix.model import CellKey, Lane, Observation

_Words: TypeAlias = tuple[Lane, str, str, str]
_TIME_OF_DAY = re.compile(r"\[\d\d:\d\d:\d\d\]")


class Refusals:
    """A refusal in the shared child counts only once a cell that ran alone has given the same one."""

    def __init__(self) -> None:
        self._in_shared_child: dict[CellKey, Observation] = {}
        self._alone: set[_Words] = set()

    def saw_in_shared_child(self, key: CellKey, seen: Observation) -> None:
        if _words(key, seen):
            self._in_shared_child[key] = seen

    def saw_alone(self, key: CellKey, seen: Observation) -> None:
        if words := _words(key, seen):
            self._alone.add(words)

    def confirmed(self, key: CellKey) -> Observation | None:
        seen = self._in_shared_child.pop(key, None)
        return seen if seen and _words(key, seen) in self._alone else None


def _words(key: CellKey, seen: Observation) -> _Words | None:
    raised = seen.raised if seen.stage == "import" else None
    if not raised:
        return None
    # The list of missing operators comes from a table, which no earlier cell can have changed.
    varying = raised.text if raised.type == "OpNotImplemented" else ""
    return key.lane, raised.traceback.replace(varying, ""), seen.stdout, _TIME_OF_DAY.sub("", seen.stderr)
