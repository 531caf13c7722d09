"""This module writes notes as GitHub's Markdown. Captured text never becomes markup or a mention."""

import re
from collections.abc import Iterable, Sequence

from tvm_matrix.comparing.notes import Entry, Group, Notes, Section
from tvm_matrix.names.differences import NameChange
from tvm_matrix.render.notes.text import (
    criteria_change,
    doubt,
    labelled_names,
    link_label,
    name_modules,
    one_line,
    provenance,
    quotes,
    safe_link,
    speed_lists,
)
from tvm_matrix.wording import count

# GitHub refuses a release's text past 125,000 characters. The rest is left for the release's own words.
MAX_BYTES = 100_000
_CASES_IN_A_GROUP = 12
_LISTED = 40
_NAMES_IN_A_GROUP = 8
_ROOM_FOR_NAMES = 15_000
_ROOM_FOR_A_SECTION = 4_000
_ROOM_FOR_THE_OPENING = 30_000


def code(text: str) -> str:
    line = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""


def plain(text: str) -> str:
    # GitHub finds mentions, issue numbers, emoji and addresses after escapes are gone. A joiner breaks them.
    line = re.sub(r"(@|#|:(?=\S)|\bwww|\bGH(?=-))", "\\1\u2060", one_line(text), flags=re.IGNORECASE)
    escaped = re.sub(r"[\\`*_\[\]<>&|~$#!]", r"\\\g<0>", line)
    return re.sub(r"^(\d*)([-+=]|[.)](?=\s|$))", r"\1\\\2", escaped)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        header,
        ["---", *["--:"] * (len(header) - 1)],
        *([plain(str(item)) for item in row] for row in rows),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def notes_markdown(notes: Notes) -> str:
    """What does not fit is counted. Earlier sections have the first claim on the room."""
    text, closing = "", _names(notes)
    for block in _opening(notes):
        if _size(text + block) < _ROOM_FOR_THE_OPENING:
            text += f"{block}\n\n"
    for index, section in enumerate(notes.sections, 1):
        later = (len(notes.sections) - index) * _ROOM_FOR_A_SECTION
        text += _section(section, notes, MAX_BYTES - _size(text + closing) - later - 500)
    return f"{text}{closing}{plain(notes.left_out)}".rstrip() + "\n"


def _opening(notes: Notes) -> Iterable[str]:
    yield f"## {plain(notes.title)}"
    yield f"**{plain(notes.verdict)}**"
    yield from filter(None, [plain(notes.tally)])
    yield from (f"> {plain(warning)}" for warning in notes.warnings[:_LISTED])
    if notes.sides:
        yield "\n".join(
            f"- {label}: {code(side.build.id)} {plain(provenance(side.build))}" for label, side in notes.sides
        )
    if notes.rates:
        rows = ((rate.place, rate.cells, rate.old_passes, rate.new_passes) for rate in notes.rates)
        yield table(("Judged on both sides", "Cells", "Passed before", "Pass now"), rows).rstrip()
    for title, changes, more in speed_lists(notes.speeds):
        lines = [f"- {code(one.pair.case.id)} {plain(f'{one.phrase} ({one.place})')}" for one in changes]
        yield "\n".join([f"### {title}", "", *lines, *([f"- and {more:,} more"] if more else [])])


def _names(notes: Notes) -> str:
    modules = name_modules(notes)
    text = "### Python names\n\n" if modules else ""
    for index, (module, changes) in enumerate(modules):
        block = f"- {code(module)}\n"
        for label, members in labelled_names(changes):
            shown = [_name(change) for change in members[:_NAMES_IN_A_GROUP]]
            more = [f"and {len(members) - len(shown):,} more"] if len(members) > len(shown) else []
            block += f"  - {label}: {', '.join(shown + more)}\n"
        if _size(text + block) > _ROOM_FOR_NAMES:
            return f"{text}\nAnd {count(len(modules) - index, 'more module')}, which the HTML page lists.\n\n"
        text += block
    return f"{text}\n" if text else ""


def _name(change: NameChange) -> str:
    found = change.replacement
    if found is None:
        return code(change.name)
    after = f"→ {code(found.name)}" if found.sure else f"({found.basis}: {code(found.name)})"
    return f"{code(change.name)} {after}"


def _section(section: Section, notes: Notes, room: int) -> str:
    text = f"### {section.title}{f' ({section.cases:,})' if section.cases else ''}\n\n"
    blocks = [section.about] if section.groups else []
    if section.anchor == "supported" and notes.new_operators:
        blocks.append(f"New operators: {', '.join(map(code, notes.new_operators))}.")
    if section.anchor == "removed":
        blocks[:0] = map(plain, notes.removals)
    for block in blocks:
        if _size(text + block) < room:
            text += f"{block}\n\n"
    room -= _size(text)
    for index, group in enumerate(section.groups):
        block = _group(group)
        room -= _size(block)
        if room < 0:
            rest = count(sum(bool(one.anchor) for one in section.groups[index:]) or 1, "more cause")
            return f"{text}\nAnd {rest}, which the HTML page lists.\n\n"
        text += block
    return f"{text}\n"


def _group(group: Group) -> str:
    example = group.example
    criteria = criteria_change(*example.cells) if example.kind.startswith("message") else ""
    lines = [f"- **{plain(group.title)}** {criteria}".rstrip()]
    lines += [f"{label}: {code(line)}" for label, line in quotes(example)]
    entries = [f"  - {_entry(entry)}\n" for entry in group.entries[:_CASES_IN_A_GROUP]]
    if rest := len(group.entries) - len(entries):
        entries.append(f"  - and {count(rest, 'more case')}\n")
    return "\\\n  ".join(lines) + "\n" + "".join(entries)


def _entry(entry: Entry) -> str:
    change = entry.change
    parts = [code(change.case.id), plain(change.case.title), f"({plain('; '.join(entry.places))})"]
    if report := safe_link(change.case.report):
        parts.append(f"[{link_label(report)}]({report})".replace("_", r"\_"))
    if change.confirmation == "unconfirmed":
        parts.append("**Unconfirmed.**")
    parts += [plain(change.detail), plain(doubt(change))]
    if waiver := safe_link(change.link):
        parts.append(f"[waiver]({waiver})")
    return " ".join(filter(None, parts))
