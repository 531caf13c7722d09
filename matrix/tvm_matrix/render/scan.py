"""This module words what `scan` prints: its grouped list, JSON, GitHub's annotations and the diff."""

import difflib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from tvm_matrix.names.findings import Missing
from tvm_matrix.names.fixable import is_fixable
from tvm_matrix.names.history import nearest
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.project import Port, Scan
from tvm_matrix.names.replacements import as_it_was
from tvm_matrix.names.shipped import having, span
from tvm_matrix.names.table import table
from tvm_matrix.render.names import replacement_json
from tvm_matrix.wording import as_text, count

Found: TypeAlias = Sequence[tuple[Path, Missing]]
_SHOWN_UNCHECKED = 5
_FIXABLE, _MANUAL = "--fix rewrites these:", "These are left for a person:"
_DOUBTFUL, _GUARDED = "Only a run can tell whether these break:", "These are guarded:"


def missing_json(file: Path, one: Missing) -> dict[str, Any]:
    return {
        "file": str(file),
        "line": one.line,
        "name": one.name,
        **replacement_json(one.replacement),
        "kind": one.kind,
        "guarded": one.guarded,
        "cell": one.cell,
        "doubtful": one.doubtful,
        "fixable": is_fixable(one),
        "message": _sentence(one, one.build.id),
    }


def grouped_lines(found: Found, build: str) -> Iterator[str]:
    """Gives each sentence one line, at its first place. A person's work also gets all its other places."""
    groups: dict[str, dict[str, list[tuple[Path, Missing]]]] = defaultdict(lambda: defaultdict(list))
    for file, one in found:
        groups[_heading(one)][_sentence(one, build)].append((file, one))
    for heading in filter(groups.get, (_FIXABLE, _MANUAL, _DOUBTFUL, _GUARDED)):
        yield heading
        for sentence, uses in sorted(groups[heading].items(), key=lambda group: -len(group[1])):
            (file, first), *others = uses
            files = count(len({file for file, _ in uses}), "file")
            times = f" ({count(len(uses), 'use')} in {files})" if others else ""
            mark = "(guarded) " if heading == _GUARDED else ""
            yield as_text(f"  {file}:{_place(first)}: {mark}{sentence}{times}")
            places: dict[Path, list[str]] = defaultdict(list)
            for file, one in others if heading != _FIXABLE else ():
                places[file].append(_place(one))
            yield from (as_text(f"    also {file}:{', '.join(lines)}") for file, lines in places.items())
        yield ""


def _heading(one: Missing) -> str:
    return (
        _FIXABLE if is_fixable(one) else _GUARDED if one.guarded else _DOUBTFUL if one.doubtful else _MANUAL
    )


def _place(one: Missing) -> str:
    return str(one.line) if one.cell is None else f"cell {one.cell}:{one.line}"


def annotations(found: Found, build: str) -> Iterator[str]:
    """GitHub shows only the first ten of a step, so each sentence has its turn before any has a second."""
    seen: Counter[str] = Counter()
    ranked = []
    for file, one in found:
        level, text = "error" if one.counts else "notice", _sentence(one, build)
        seen[text] += 1
        # A notebook's lines are not those of its file, so its annotation names the cell instead.
        where = f"Cell {one.cell}, line {one.line}: " if one.cell else ""
        ranked.append((seen[text], _command(level, file, None if one.cell else one.line, where + text)))
    return (command for _, command in sorted(ranked, key=lambda pair: pair[0]))


def skipped_line(file: Path, problem: str, github: bool) -> str:
    if github:
        return _command("error", file, None, f"Not scanned: {file} {problem}")
    return as_text(f"skipped: {file} {problem}")


def _command(level: str, file: Path, line: int | None, text: str) -> str:
    def escaped(text: str, characters: str = "") -> str:
        return as_text(text.translate({ord(one): f"%{ord(one):02X}" for one in "%\r\n" + characters}))

    place = f"file={escaped(str(file), ':,')}" + (f",line={line}" if line else "")
    return f"::{level} {place},title=tvm-matrix scan::{escaped(text)}"


def _sentence(one: Missing, build: str) -> str:
    return _fault(one, build) + (f" (not rewritten, since {one.withheld})" if one.withheld else "")


def _fault(one: Missing, build: str) -> str:
    name, advice = one.name, f"; {one.replacement}" if one.replacement else ""
    match one.kind:
        case "name" if one.needless:
            return f"{name} is not in {build}; its import can go, since each use is written another way"
        case "merged":
            return f"{name} now matches more objects, since {one.detail} are one class in {build}"
        case "spelling" if one.doubtful:
            return f"this string looks like a target with options, which {build} takes only as a dictionary"
        case "spelling":
            return f"{build} does not take {'the target ' if name.startswith(chr(34)) else ''}{name}{advice}"
        case "field" if one.doubtful and one.replacement:
            return f"{name} was renamed on some of TVM's objects by {build}; on those, {one.replacement}"
        case "field" if name.startswith(".") and not one.replacement:
            return f"{name} is gone from {table().lost_fields.get(name[1:], 'every class')} in {build}"
        case "argument":
            return f"the arguments of {name} have moved; {build} takes ({one.detail})"
        case "class":
            return f"{name} is a function in {build}, and no longer a class{advice}"
        case "result":
            return f"{name} has another result in {build}{advice}"
        case "switch":
            return f"{name} has another meaning in {build}{advice}"
        case "string":
            return f"{build} has no {one.detail} {name}{advice}"
        case "script":
            return "this string looks like TVMScript, and could not be read"
    if one.replacement:
        return f"{name} is not in {build}{advice}"
    if one.ever_existed is False:
        close = _nearest(name, one.build) if one.kind == "name" else []
        return f"{name} is in no release" + (f"; did you mean {' or '.join(close)}?" if close else "")
    where = span(having(as_it_was(name))) if one.kind == "name" else ""
    return f"{name} is not in {build}" + (f", only in {where}" if where else "")


@cache
def _nearest(name: str, build: Inventory) -> list[str]:
    return nearest(name, [build], count=2)


def unified_diff(port: Port) -> str:
    name = as_text(os.path.relpath(port.file))
    # A patch must have the file's own bytes. Those that are not UTF-8 travel as surrogate escapes.
    saved = (text.encode(port.encoding) for text in (port.before, port.after))
    before, after = (_patch_lines(data.decode(errors="surrogateescape")) for data in saved)
    lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _patch_lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def port_lines(ports: Sequence[Port], written: bool) -> Iterator[str]:
    yield from (as_text(f"Not rewritten: {port.file} {port.problem}.") for port in ports if port.problem)
    done = count(sum(not port.problem for port in ports), "file")
    yield (
        f"Rewrote {done}. Only your tests can show that they work."
        if written
        else f"--fix would rewrite {done}."
    )


def scan_summary(scan: Scan, build: str, inventory: Inventory) -> Iterator[str]:
    counted = [one for _, one in scan.missing if one.counts]
    guarded = sum(one.guarded for _, one in scan.missing)
    doubtful = len(scan.missing) - len(counted) - guarded
    read = count(scan.files, "file")
    if counted:
        names, times = count(len({one.name for one in counted}), "name"), count(len(counted), "time")
        fixable = sum(map(is_fixable, counted))
        yield f"{build} lacks or changed {names}, used {times} in the {read} read."
        yield f"--fix rewrites {fixable:,} of those uses."
    elif not scan.uses:
        yield f"No use of TVM was found in the {read} read."
    else:
        yield f"{build} lacks nothing that is used{' without a guard' if guarded else ''} in the {read} read."
    if guarded:
        yield f"Guarded by try, hasattr or the like, and not counted: {count(guarded, 'use')}."
    if doubtful:
        yield f"In doubt, and not counted: {count(doubtful, 'use')}."
    if scan.unchecked:
        more = len(scan.unchecked) - _SHOWN_UNCHECKED
        listed = ", ".join(scan.unchecked[:_SHOWN_UNCHECKED]) + (f" and {more} more" if more > 0 else "")
        yield f"Not checked, since the inventory cannot tell: {listed}."
    yield f"The names of {build} were {inventory.method} from {inventory.origin}."
    if not inventory.registered:
        yield "It has no record of fields or registered strings, so only the table's few were checked."
    if scan.excluded:
        yield f"Left out by --exclude: {count(len(scan.excluded), 'path')}."
    if scan.skipped:
        unread = count(len({file for file, _ in scan.skipped}), "path")
        yield f"The scan is incomplete: {unread} could not be read in full. Mend each, or --exclude it."
    elif scan.uses:
        whole = "What was read" if scan.excluded else "The whole project"
        but = ", but for the doubts above" if doubtful else ""
        yield f"{whole} resolves on {span(scan.resolves_on) or 'no release'}{but}."
