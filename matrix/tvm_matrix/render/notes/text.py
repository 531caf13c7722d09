"""This module holds the wording that the page, the Markdown and the terminal share."""

import re
from urllib.parse import quote

from tvm_matrix.comparing.causes import shows_both, telling_cell
from tvm_matrix.comparing.changes import Change
from tvm_matrix.comparing.notes import Notes
from tvm_matrix.comparing.speed import SpeedChange, Speeds
from tvm_matrix.judge.messages import normalise
from tvm_matrix.judge.messages.text import plain, shorten
from tvm_matrix.model import BuildInfo, Cell, Criterion
from tvm_matrix.names.differences import NameChange, NameChanges

_MAX_LINE = 400
_MAX_LINK = 500
_SHOWN_SPEEDS = 20


def one_line(text: str) -> str:
    letters = (letter for letter in plain(text[:4000]) if letter.isprintable() or letter.isspace())
    return shorten("".join(letters), _MAX_LINE)


def safe_link(address: str | None) -> str | None:
    """Accepts only a web address, and quotes whatever in it could end a link."""
    if address and len(address) <= _MAX_LINK and re.match(r"https?://[^\s/]", address, re.IGNORECASE):
        return quote(address, safe=":/?#=&%+,;@", errors="replace")
    return None


def link_label(address: str) -> str:
    found = re.match(r"https://github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)", address)
    return f"{found[1]}#{found[2]}" if found else "report"


def quotes(change: Change) -> list[tuple[str, str]]:
    """Returns the captured lines that explain a change, each with a label."""
    old, new = change.cells
    if change.kind == "build-fault":
        return [("Known fault", one_line(telling_cell(change).caveat or ""))]
    cells = (old, new) if shows_both(change) else (telling_cell(change),)
    lines = [("Now" if cell is new else "Before", cell.message) for cell in cells if cell.message]
    if len(lines) > 1 and old.message == new.message:
        # The difference lies outside the essential line.
        lines = [("Both", new.message)]
        for label, one, other in (("Now also", new, old), ("No longer", old, new)):
            lines += [(label, criterion.evidence) for criterion in _met_only_by(one, other)]
    return [(label, one_line(normalise(line[:4000]))) for label, line in lines]


def _met_only_by(cell: Cell, other: Cell) -> list[Criterion]:
    missed = {criterion.name for criterion in other.criteria if criterion.met is False}
    return [criterion for criterion in cell.criteria if criterion.met and criterion.name in missed]


def criteria_change(old: Cell, new: Cell) -> str:
    parts = (("Gained", _met_only_by(new, old)), ("Lost", _met_only_by(old, new)))
    return " ".join(
        f"{verb}: {', '.join(each.name for each in criteria)}." for verb, criteria in parts if criteria
    )


def doubt(change: Change) -> str:
    return next((one_line(cell.note) for cell in reversed(change.cells) if cell.note), "")


def provenance(build: BuildInfo) -> str:
    facts = (
        build.origin or build.version,
        build.commit and f"commit {build.commit[:10]}",
        build.llvm and f"LLVM {build.llvm}",
        build.onnx and f"onnx {build.onnx}",
        build.gpu,
        build.patched and "patched",
        build.measured and f"{'recorded' if build.recorded else 'measured'} {build.measured}",
    )
    return one_line(", ".join(fact for fact in facts if isinstance(fact, str) and fact))


def name_modules(notes: Notes) -> list[tuple[str, NameChanges]]:
    """Groups the changed names by module. The module with the most used name that is gone comes first."""
    names = notes.findings and notes.findings.names
    if not names:
        return []
    return [
        (module, NameChanges(*(tuple(one for one in members if one.module == module) for members in names)))
        for module in dict.fromkeys(change.module for change in (*names.breaking, *names.added))
    ]


def labelled_names(changes: NameChanges) -> list[tuple[str, tuple[NameChange, ...]]]:
    return [(label.title(), members) for label, members in changes._asdict().items() if members]


def speed_lists(speeds: Speeds) -> list[tuple[str, list[SpeedChange], int]]:
    """Returns each list's title, the changes that it shows, and how many more there are."""
    parts = (("Slower, or larger in memory", speeds.worse), ("Faster, or smaller in memory", speeds.better))
    return [(title, found[:_SHOWN_SPEEDS], len(found[_SHOWN_SPEEDS:])) for title, found in parts if found]
