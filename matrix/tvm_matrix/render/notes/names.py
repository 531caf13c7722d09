"""The notes' section on Python names."""

from collections.abc import Iterator

from tvm_matrix.comparing.notes import Notes
from tvm_matrix.comparing.python_names import Module, by_module
from tvm_matrix.names import NameChange, NameChanges
from tvm_matrix.render.notes.text import one_line

_MODULES_IN_A_TERMINAL = 10
_NAMES_IN_A_TERMINAL = 3


def name_modules(notes: Notes) -> list[Module]:
    names = notes.findings.names if notes.findings else None
    return by_module(names) if names else []


def labelled_names(changes: NameChanges) -> list[tuple[str, tuple[NameChange, ...]]]:
    return [(label.title(), members) for label, members in changes._asdict().items() if members]


def name_lines(notes: Notes) -> Iterator[str]:
    modules = name_modules(notes)
    if not modules:
        return
    yield "Python names"
    for module, changes in modules[:_MODULES_IN_A_TERMINAL]:
        counts = ", ".join(f"{len(members):,} {label.lower()}" for label, members in labelled_names(changes))
        gone = ", ".join(change.name for change in changes.breaking[:_NAMES_IN_A_TERMINAL])
        yield "  " + one_line(f"{module}: {counts}. Gone: {gone}" if gone else f"{module}: {counts}")
    if rest := modules[_MODULES_IN_A_TERMINAL:]:
        yield f"  and {len(rest):,} more"
    yield ""
