"""`compare` and `check`."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tvm_matrix.comparing import comparison as comparing
from tvm_matrix.comparing import gate as gating
from tvm_matrix.comparing.changes import Change
from tvm_matrix.comparing.confirm import confirm
from tvm_matrix.comparing.notes import release_notes
from tvm_matrix.comparing.reruns import Reruns
from tvm_matrix.comparing.sides import find_side, sides_of, sides_with_published
from tvm_matrix.comparing.waivers import WAIVERS_FILE, read_waivers
from tvm_matrix.errors import BadInput
from tvm_matrix.interface.arguments import Place, Places, path, paths, text
from tvm_matrix.options import DEFAULT_OUT
from tvm_matrix.output.notes import remove_earlier_report, require_own_folder, write_gate, write_notes
from tvm_matrix.render.gate import gate_notes
from tvm_matrix.render.notes.summary_markdown import NOTES_PAGE
from tvm_matrix.render.notes.terminal import notes_text
from tvm_matrix.render.notes.text import safe_link
from tvm_matrix.results.opening import open_matrix
from tvm_matrix.runner.progress import Progress
from tvm_matrix.runner.settings import available_cores
from tvm_matrix.suites.discover import user_folders


@dataclass(frozen=True)
class Compared:
    headline: str
    # What the command prints.
    text: str
    _comparisons: tuple[comparing.Comparison, ...] = field(repr=False)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """One for each pair of cells, the unchanged ones too. The cells are read when this is first used."""
        return tuple(change for one in self._comparisons for change in one.every_change())

    @property
    def regressions(self) -> tuple[Change, ...]:
        return tuple(change for one in self._comparisons for change in one.of_kind("regression"))


@dataclass(frozen=True)
class Checked(Compared):
    # The command's exit status.
    status: int

    @property
    def passed(self) -> bool:
        return self.status == 0


def compare(
    old: str,
    new: str,
    *,
    results: Place | None = None,
    out: Place | None = None,
    link: str | None = None,
    reruns: int = 0,
    jobs: int | None = None,
    cases: Places = None,
    progress: Progress | None = None,
) -> Compared:
    """What changed between two builds. With `out`, also write the notes to that folder."""
    ids, again = (text("old", old), text("new", new)), _reruns(reruns, jobs, cases, progress)
    page = NOTES_PAGE if link is None else _page_address(text("link", link))
    if results is None:
        sides = sides_with_published(DEFAULT_OUT, ids)
    else:
        sides = sides_of(open_matrix(Path(results)))
    where = f"{DEFAULT_OUT} or the published results" if results is None else str(results)
    comparison = comparing.compare(*(find_side(sides, name, where) for name in ids))
    if out is not None:
        require_own_folder(Path(out))
    if reruns:
        comparison = confirm(comparison, again)
    notes = release_notes(comparison)
    if out is not None:
        write_notes(Path(out), notes, page)
    return Compared(notes.verdict, notes_text(notes), (comparison,))


def check(
    folder: Place,
    baseline: Place,
    *,
    waivers: Place | None = None,
    out: Place | None = None,
    reruns: int = 2,
    max_slowdown: float | None = None,
    jobs: int | None = None,
    cases: Places = None,
    progress: Progress | None = None,
) -> Checked:
    """Whether a cell that worked in the baseline fails now. With `out`, also write the report there."""
    if out is not None:
        remove_earlier_report(Path(out))
    if max_slowdown is not None and not 1 <= max_slowdown < math.inf:
        raise BadInput(
            f"--max-slowdown: {max_slowdown:g} is not a ratio from 1 up. For 20% slower, give 1.2."
        )
    usual = (Path(baseline, WAIVERS_FILE), Path(WAIVERS_FILE))
    file = path(waivers) or next(filter(Path.exists, usual), None)
    waived, again = read_waivers(file) if file else (), _reruns(reruns, jobs, cases, progress)
    run, accepted = (open_matrix(Path(place)) for place in (folder, baseline))
    gate = gating.check(run, accepted, waived, again, max_slowdown)
    notes = gate_notes(gate)
    if out is not None:
        write_gate(Path(out), gate, notes)
    return Checked(notes.verdict, notes_text(notes), gate.comparisons, gate.status)


def _page_address(link: str) -> str:
    address = safe_link(link.strip().partition("#")[0])
    if address is None:
        raise BadInput(f"--link: '{link}' is not an address that starts with https://")
    return address


def _reruns(count: int, jobs: int | None, cases: Places, progress: Progress | None) -> Reruns:
    if count < 0 or (jobs is not None and jobs < 1):
        raise BadInput("reruns must be 0 or more, and jobs 1 or more")
    roots = paths(cases)
    for root in roots:
        user_folders(root)
    return Reruns(count, jobs or available_cores(), roots, progress or Progress())
