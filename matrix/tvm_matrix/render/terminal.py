"""This module prints progress and the summary table, for a terminal or a log."""

import threading
import time
from typing import Self

from rich import progress
from rich.console import Console
from rich.table import Table

from tvm_matrix.model import OUTCOMES, Cell, CellKey, column_word
from tvm_matrix.runner.progress import Progress
from tvm_matrix.store.verdicts import Verdicts

_SECONDS_BETWEEN_LINES = 12
_SHOWN_PROBLEMS = 8


def console(stderr: bool = False) -> Console:
    """Prints text as it is: Rich would read the brackets in TVM's messages as markup."""
    plain = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not plain.is_terminal:
        plain.width = 160
    return plain


class TerminalProgress(Progress):
    """Progress is a bar on a terminal, and plain lines anywhere else."""

    def __init__(self, counts_cells: bool = True) -> None:
        """A command that never knows how many cells it will run shows only what it is `doing`."""
        self._console, self._counts_cells = console(stderr=True), counts_cells
        counting = (progress.BarColumn(), progress.MofNCompleteColumn()) if counts_cells else ()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            *counting,
            progress.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Preparing", total=0)
        self._started = self._last_line = time.monotonic()
        self._total = self._done = self.ran = 0
        self._work = ""
        # By thread: what it does, and since when.
        self._steps: dict[int, tuple[str, float]] = {}
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        threading.Thread(target=self._keep_telling, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def doing(self, work: str) -> None:
        self._work = work

    def at(self, build: str, step: str | None) -> None:
        thread, text = threading.get_ident(), f"{build}, {step}"
        if step is None:
            self._steps.pop(thread, None)
        elif self._steps.get(thread, ("", 0))[0] != text:
            self._steps[thread] = text, time.monotonic()

    def expect(self, cells: int) -> None:
        self._total += cells if self._counts_cells else 0
        self._bar.update(self._task, total=self._total)

    def finished(self, key: CellKey, ran: bool) -> None:
        self._done += 1
        self.ran += ran
        if self._console.is_terminal:
            self._bar.update(self._task, completed=self._done)
        elif ran and self.ran == 1 and self._counts_cells:
            self.say(f"{self._done}/{self._total} cells; now on {key.build}")

    def _keep_telling(self) -> None:
        while not self._ended.wait(0.5):
            now = time.monotonic()
            steps = [f"{text} ({now - since:.0f} s)" for text, since in list(self._steps.values())]
            steps = [] if self._work and not self._counts_cells else steps
            if self._console.is_terminal:
                self._bar.update(self._task, description=(steps or [self._work or "Preparing"])[0][:60])
            elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._last_line = now
                parts = [f"{self._done}/{self._total} cells" if self._total else "", self._work, *steps[:3]]
                self.say(
                    f"After {now - self._started:.0f} s: {'; '.join(filter(None, parts)) or 'preparing'}"
                )


def broken_examples(verdicts: Verdicts, most: int) -> list[Cell]:
    """Returns some broken cells, no two of which have the same message."""
    examples: dict[str, Cell] = {}
    for cell in verdicts.cells(lambda brief: brief.outcome == "broken") if verdicts.total("broken") else ():
        examples.setdefault(cell.message, cell)
        if len(examples) == most:
            break
    return list(examples.values())


def print_summary(verdicts: Verdicts) -> None:
    counts = verdicts.counts
    # A frontend that a release lacks would only add a row of n/a.
    rows = {column: count for column, count in counts.items() if set(count) != {"n/a"}} or counts
    outcomes = [outcome for outcome in OUTCOMES if any(outcome in count for count in rows.values())]
    table = Table("build", "frontend", "target", box=None, pad_edge=False, collapse_padding=True)
    for outcome in outcomes:
        table.add_column(outcome, justify="right", min_width=len(outcome))
    third_party = {name for name, build in verdicts.builds.items() if build.kind == "third-party"}
    for (build, frontend, target), count in rows.items():
        name = f"{build}*" if build in third_party else build
        table.add_row(name, frontend, column_word(target), *(str(count[one] or "·") for one in outcomes))
    out = console()
    out.print(table)
    if third_party:
        out.print("* A third-party build, not upstream's release.")
    if apart := sum(1 for _ in verdicts.cells(lambda brief: brief.unspecified)):
        out.print(
            f"Of the wrong cells, {apart:,} differ only where ONNX does not settle the values, as on NaN."
        )
    for cell in broken_examples(verdicts, _SHOWN_PROBLEMS):
        out.print(f"broken: {' '.join(cell.key)}: {cell.message.strip()[-400:]}")
