"""This module words what `api` and `scan` print: text, JSON and GitHub's annotations."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tvm_matrix.names.history import History, nearest
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.project import Scan
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.scan import Missing
from tvm_matrix.names.shipped import having, releases, span
from tvm_matrix.wording import count

_SHOWN_UNCHECKED = 5


def history_json(found: History, build: Inventory) -> dict[str, Any]:
    return {
        "name": found.name,
        "releases": found.releases,
        **_replacement_json(replacement(found.name, build)),
        "kind": found.kind,
        "unknown": found.unknown,
        "signatures": [{"parameters": text, "releases": ids} for text, ids in found.signatures.items()],
        "replacements": [{**one._asdict(), "releases": ids} for one, ids in found.replacements.items()],
        "nearest": found.nearest,
    }


def history_lines(found: History, build: Inventory | None) -> Iterator[str]:
    if found.releases:
        yield f"{found.name}{f', a {found.kind},' if found.kind else ''} is in {span(found.releases)}."
    elif not found.name.startswith("tvm"):
        yield f"{found.name} is not the full name of anything in TVM."
    else:
        yield f"{found.name} is in no {'inventory' if found.unknown else 'release'}."
    if found.unknown:
        yield f"  {span(found.unknown)}: the inventory cannot tell"
    for signature, ids in found.signatures.items():
        yield f"  {span(ids)}: ({signature})"
    for one, ids in found.replacements.items():
        yield f"  {span(ids)}: {one}"
    newest = list(releases().values())[-1]
    if found.releases and newest.has(found.name) is False and not replacement(found.name, newest):
        yield f"  {newest.id}: no replacement is known"
    if found.nearest:
        yield "  Nearest: " + ", ".join(f"{name} ({span(having(name))})" for name in found.nearest)
    if build:
        answer = {True: "has it", False: "lacks it", None: "may have it: its inventory cannot tell"}
        instead = replacement(found.name, build)
        yield f"  {build.id} {answer[build.has(found.name)]}{f'; {instead}' if instead else ''}"


def missing_json(file: Path, one: Missing) -> dict[str, Any]:
    return {
        "file": str(file),
        "line": one.line,
        "name": one.name,
        **_replacement_json(one.replacement),
        "kind": one.kind,
        "guarded": one.guarded,
        "cell": one.cell,
    }


def _replacement_json(found: Replacement | None) -> dict[str, str | None]:
    """A guess has a field of its own, so that no script takes it for a fact."""
    guessed = found is not None and found.basis == "guess"
    return {
        "replacement": found.name if found and not guessed else None,
        "basis": found.basis if found else None,
        "guess": found.name if found and guessed else None,
    }


def missing_line(file: Path, one: Missing, build: str) -> str:
    place = f"{file}:{one.line}" if one.cell is None else f"{file}:cell {one.cell}:{one.line}"
    return f"{place}: {'(guarded) ' if one.guarded else ''}{_sentence(one, build)}"


def annotation(file: Path, one: Missing, build: str) -> str:
    """A notebook's lines are not those of its file, so its annotation names the cell instead."""
    level, text = "notice" if one.guarded else "error", _sentence(one, build)
    if one.cell is not None:
        return _command(level, file, None, f"Cell {one.cell}, line {one.line}: {text}")
    return _command(level, file, one.line, text)


def skipped_annotation(file: Path, problem: str) -> str:
    return _command("warning", file, None, f"Not scanned: {file} {problem}")


def _command(level: str, file: Path, line: int | None, text: str) -> str:
    def escaped(text: str, characters: str = "") -> str:
        return text.translate({ord(one): f"%{ord(one):02X}" for one in "%\r\n" + characters})

    place = f"file={escaped(str(file), ':,')}" + (f",line={line}" if line else "")
    return f"::{level} {place},title=tvm-matrix scan::{escaped(text)}"


def _sentence(one: Missing, build: str) -> str:
    if one.kind == "spelling":
        what = "the target " if one.name.startswith('"') else ""
        return f"{build} does not take {what}{one.name}; {one.replacement}"
    if one.replacement:
        return f"{one.name} is not in {build}; {one.replacement}"
    if one.ever_existed is False:
        close = _nearest(one.name, one.build) if one.kind == "name" else []
        return f"{one.name} is in no release" + (f"; did you mean {' or '.join(close)}?" if close else "")
    where = span(having(one.name)) if one.kind == "name" else ""
    return f"{one.name} is not in {build}" + (f", only in {where}" if where else "")


@cache
def _nearest(name: str, build: Inventory) -> list[str]:
    return nearest(name, [build], count=2)


def scan_summary(scan: Scan, build: str, inventory: Inventory) -> Iterator[str]:
    counts = Counter(one.guarded for _, one in scan.missing)
    names = {one.name for _, one in scan.missing if not one.guarded}
    read = count(scan.files, "file")
    if not scan.uses:
        yield f"No use of TVM was found in {read}."
    elif names:
        times = count(counts[False], "time")
        yield f"{build} lacks {count(len(names), 'name')}, used {times} in the {read} read."
    else:
        used = "used without a guard" if counts[True] else "used"
        yield f"{build} lacks nothing that is {used} in the {read} read."
    if counts[True]:
        yield f"Guarded by try, hasattr or the like, and not counted: {count(counts[True], 'use')}."
    if scan.unchecked:
        more = len(scan.unchecked) - _SHOWN_UNCHECKED
        listed = ", ".join(scan.unchecked[:_SHOWN_UNCHECKED]) + (f" and {more} more" if more > 0 else "")
        yield f"Not checked, since the inventory cannot tell: {listed}."
    if scan.skipped:
        yield f"Skipped, in whole or part: {count(len({file for file, _ in scan.skipped}), 'file')}."
    if scan.uses:
        whole = "What was read" if scan.skipped else "The whole project"
        yield f"{whole} resolves on {span(scan.resolves_on) or 'no release'}."
    yield f"The names of {build} were {inventory.method} from {inventory.origin}."
