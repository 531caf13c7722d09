"""This module writes notes as plain text, for a terminal or a log."""

from collections.abc import Iterator

from tvm_matrix.comparing.notes import Notes
from tvm_matrix.comparing.speed import Speeds
from tvm_matrix.render.notes.text import labelled_names, name_modules, one_line, quotes, speed_lists
from tvm_matrix.wording import count

_SHOWN_GROUPS = 20
_SHOWN_CASES = 8
_SHOWN_MODULES = 10
_SHOWN_NAMES = 3


def notes_text(notes: Notes) -> str:
    return "\n".join(_lines(notes))


def _lines(notes: Notes) -> Iterator[str]:
    for section in notes.sections:
        yield f"{section.title} ({section.cases:,})" if section.groups else section.title
        if section.anchor == "removed":
            yield from (f"  {removal}" for removal in notes.removals)
        for group in section.groups[:_SHOWN_GROUPS]:
            yield f"  {group.title}"
            yield from (f"    {label}: {line}" for label, line in quotes(group.example))
            for change, places in group.entries[:_SHOWN_CASES]:
                state = f"[{change.confirmation}]" if change.confirmation else ""
                yield "    - " + one_line(f"{change.case.id} ({'; '.join(places)}) {state} {change.detail}")
            if rest := group.entries[_SHOWN_CASES:]:
                yield f"    and {count(len(rest), 'more case')}"
        if more := section.groups[_SHOWN_GROUPS:]:
            yield f"  and {count(sum(bool(one.anchor) for one in more) or 1, 'more cause')}"
        yield ""
    yield from _speed_lines(notes.speeds)
    yield from _name_lines(notes)
    yield from map(one_line, filter(None, (*notes.warnings, notes.left_out, notes.tally)))
    yield f"{notes.title}. {notes.verdict}"


def _speed_lines(speeds: Speeds) -> Iterator[str]:
    lists = speed_lists(speeds)
    for title, changes, more in lists:
        yield title
        yield from ("  - " + one_line(f"{one.pair.case.id} ({one.place}) {one.phrase}") for one in changes)
        yield from [f"  and {more:,} more"] if more else []
    yield from [one_line(speeds.method), ""] if lists else []


def _name_lines(notes: Notes) -> Iterator[str]:
    modules = name_modules(notes)
    if not modules:
        return
    yield "Python names"
    for module, changes in modules[:_SHOWN_MODULES]:
        counts = ", ".join(f"{len(members):,} {label.lower()}" for label, members in labelled_names(changes))
        gone = ", ".join(change.name for change in changes.breaking[:_SHOWN_NAMES])
        yield "  " + one_line(f"{module}: {counts}. Gone: {gone}" if gone else f"{module}: {counts}")
    if rest := modules[_SHOWN_MODULES:]:
        yield f"  and {len(rest):,} more"
    yield ""
