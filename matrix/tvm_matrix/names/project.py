"""This module scans a whole project against one build, and against every release."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_matrix.errors import BadInput
from tvm_matrix.names.files import parse_file, project_files
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.scan import Missing, each_missing, missing, unchecked
from tvm_matrix.names.shipped import releases
from tvm_matrix.names.uses import find_uses


class Scan(NamedTuple):
    files: int
    uses: int
    missing: list[tuple[Path, Missing]]
    skipped: list[tuple[Path, str]]
    # Names of which the build's inventory cannot tell.
    unchecked: list[str]
    # The releases that lack nothing that is used without a guard.
    resolves_on: list[str]


def scan_project(paths: Sequence[Path], build: Inventory) -> Scan:
    files = count = 0
    found: list[tuple[Path, Missing]] = []
    skipped: list[tuple[Path, str]] = []
    unknown: set[str] = set()
    fitting = list(releases().values())
    for file in project_files(paths):
        cells, problems = parse_file(file)
        try:
            uses = find_uses(cells)
        except RecursionError:
            cells, uses, problems = {}, [], ["is nested too deeply"]
        skipped += [(file, problem) for problem in problems]
        files += bool(cells or not problems)
        count += len(uses)
        # A name twice on a line is one thing to mend.
        lacking = {(one.cell, one.line, one.name, one.guarded): one for one in missing(uses, build)}
        found += [(file, one) for one in lacking.values()]
        unknown |= unchecked(uses, build)
        fitting = [names for names in fitting if all(one.guarded for one in each_missing(uses, names))]
    if not files:
        why = [f"{file} {problem}" for file, problem in skipped[:10]]
        raise BadInput(
            "\n".join([*why, f"There is no Python file or notebook to scan in {', '.join(map(str, paths))}."])
        )
    return Scan(files, count, found, skipped, sorted(unknown), [names.id for names in fitting])
