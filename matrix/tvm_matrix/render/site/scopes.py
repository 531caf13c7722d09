"""Divides cases into the sets over which a score means something."""

from collections.abc import Sequence
from typing import NamedTuple

from tvm_matrix.model import CaseInfo

POOLED = "*"
_CONSTANT = "+const"


class Scope(NamedTuple):
    id: str
    label: str
    rows: list[int]


def divide(cases: Sequence[CaseInfo]) -> list[Scope]:
    """Returns a scope for each suite, edition and variant, after one that pools the plain suites."""
    scopes: dict[str, Scope] = {}
    poolable: dict[str, Scope] = {}
    for row, case in enumerate(cases):
        in_id = (name for name in case.suite_traits.editions if case.id.startswith(f"{case.suite}/{name}/"))
        edition = case.edition or next(in_id, None)
        name, label = (f"{case.suite}/{edition}", f"{case.suite} {edition}") if edition else (case.suite,) * 2
        constant = case.id.endswith(_CONSTANT)
        if constant:
            name, label = name + _CONSTANT, f"{label}, constant inputs"
        scope = scopes.setdefault(name, Scope(name, label, []))
        scope.rows.append(row)
        if not edition and not constant:
            poolable[name] = scope
    ordered = sorted(scopes.values(), key=lambda scope: (scope.id not in poolable, scope.id))
    if len(poolable) < 2:
        return ordered
    rows = sorted(row for scope in poolable.values() for row in scope.rows)
    return [Scope(POOLED, " + ".join(sorted(poolable)), rows), *ordered]
