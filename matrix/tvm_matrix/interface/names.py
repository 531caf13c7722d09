"""This module has `scan` and `api`, the functions behind the commands of those names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tvm_matrix.catalog.builds import canonical_id
from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Places, paths, text
from tvm_matrix.names.builds import shipped_for
from tvm_matrix.names.findings import Missing
from tvm_matrix.names.history import history
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.project import Project, write
from tvm_matrix.names.shipped import releases
from tvm_matrix.options import RunOptions
from tvm_matrix.render.names import history_json, history_lines
from tvm_matrix.render.scan import port_lines, scan_summary, unified_diff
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
    # With `fix`, the files that were rewritten. `missing` then has what is left in them.
    fixed: tuple[Path, ...] = ()
    # With `diff`, what `fix` would change.
    diff: str = ""


@dataclass(frozen=True)
class NameHistory:
    name: str
    releases: tuple[str, ...]
    # What takes its place, where that is more than a guess.
    replacement: str | None
    # What the command prints, and what it prints with --json.
    text: str
    details: dict[str, Any]


def scan(
    files: Places,
    tvm: str,
    *,
    fix: bool = False,
    diff: bool = False,
    exclude: str | Sequence[str] = (),
    backend: str = "auto",
    progress: Progress | None = None,
) -> Scanned:
    """List what files and folders use that breaks on a release, and fix it if asked. Runs none of them."""
    if fix and diff:
        raise BadInput("Choose one of --fix and --diff.")
    build, inventory = _names_of(tvm, backend, progress)
    patterns = [text("exclude", one) for one in ([exclude] if isinstance(exclude, str) else exclude)]
    project = Project(paths(files), patterns)
    found = project.scan(inventory)
    ports = list(project.ports(found, inventory)) if fix or diff else []
    if fix and ports:
        ports = [write(port) for port in ports]
        # What is left is found by reading the files again, and not worked out from what was meant to change.
        found = Project(paths(files), patterns).scan(inventory)
    found = found.after_fixing() if fix else found
    lines = [*(port_lines(ports, fix) if fix or diff else ()), *scan_summary(found, build, inventory)]
    done = [port for port in ports if not port.problem]
    return Scanned(
        build,
        tuple(found.missing),
        tuple(found.skipped),
        "\n".join(lines),
        fixed=tuple(port.file for port in done if fix),
        diff="".join(map(unified_diff, done if diff else ())),
    )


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
