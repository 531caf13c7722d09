"""This module has `scan` and `api`, the functions behind the commands of those names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tvm_matrix.catalog.builds import canonical_id
from tvm_matrix.interface.arguments import Places, paths, text
from tvm_matrix.names.builds import shipped_for
from tvm_matrix.names.history import history
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.project import scan_project
from tvm_matrix.names.scan import Missing
from tvm_matrix.names.shipped import releases
from tvm_matrix.options import RunOptions
from tvm_matrix.render.names import history_json, history_lines, scan_summary
from tvm_matrix.runner.progress import Progress


@dataclass(frozen=True)
class Scanned:
    build: str
    # Each with its file. Those behind `try` or `hasattr` are among them, and are marked `guarded`.
    missing: tuple[tuple[Path, Missing], ...]
    # The files that could not be read, each with the cause.
    skipped: tuple[tuple[Path, str], ...]
    # The lines with which the command ends.
    summary: str


@dataclass(frozen=True)
class NameHistory:
    name: str
    releases: tuple[str, ...]
    # What takes its place, where that is more than a guess.
    replacement: str | None
    # What the command prints, and what it prints with --json.
    text: str
    details: dict[str, Any]


def scan(files: Places, tvm: str, *, backend: str = "auto", progress: Progress | None = None) -> Scanned:
    """List the names and keywords that files and folders use, and a release lacks. Runs none of them."""
    build, inventory = _names_of(tvm, backend, progress)
    found = scan_project(paths(files), inventory)
    summary = "\n".join(scan_summary(found, build, inventory))
    return Scanned(build, tuple(found.missing), tuple(found.skipped), summary)


def api(
    *names: str, tvm: str | None = None, backend: str = "auto", progress: Progress | None = None
) -> list[NameHistory]:
    """Say which releases have each Python name, and what replaces it in `tvm` or the newest release."""
    histories = [history(text("names", name)) for name in names]
    build = _names_of(tvm, backend, progress)[1] if tvm else None
    found = []
    for one in histories:
        details = history_json(one, build or list(releases().values())[-1])
        lines = "\n".join(history_lines(one, build))
        found.append(NameHistory(one.name, tuple(one.releases), details["replacement"], lines, details))
    return found


def _names_of(term: str, backend: str, progress: Progress | None) -> tuple[str, Inventory]:
    if found := shipped_for(build := canonical_id(text("tvm", term))):
        return build, found
    # The runner is slow to import, and a release that is known does without it.
    from tvm_matrix.runner.inventories import current_names

    return current_names(term, RunOptions(backend=backend).settings(), (progress or Progress()).say)
