"""What became of the Python names and the requirements between two builds."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tvm_matrix.model import BuildInfo
from tvm_matrix.names import NameChange, NameChanges, changes, names_of
from tvm_matrix.names.builds import REBUILDS
from tvm_matrix.names.requirements import RequirementChange, requirements_between
from tvm_matrix.names.timeline import steps

_worked_out = cache(changes)


class Module(NamedTuple):
    name: str
    changes: NameChanges


def name_changes(old: BuildInfo, new: BuildInfo) -> NameChanges | None:
    """None if the names of either were never recorded."""
    step = steps().get(_record_key(new))
    if step and step.before == _record_key(old):
        return step.changes
    before, after = names_of(old), names_of(new)
    if before is None or after is None:
        return None
    return NameChanges((), (), ()) if before is after else _worked_out(before, after)


def changed_requirements(old: BuildInfo, new: BuildInfo) -> list[RequirementChange]:
    return requirements_between(_record_key(old), _record_key(new))


def _record_key(build: BuildInfo) -> str:
    return build.names or REBUILDS.get(build.id, build.id)


def by_module(names: NameChanges) -> list[Module]:
    """The module with the most used name that is gone comes first."""
    groups: defaultdict[str, tuple[list[NameChange], ...]] = defaultdict(lambda: ([], [], []))
    for place, members in enumerate(names):
        for change in members:
            groups[change.module][place].append(change)
    order = dict.fromkeys(change.module for change in (*names.breaking, *names.added))
    return [Module(module, NameChanges(*map(tuple, groups[module]))) for module in order]
