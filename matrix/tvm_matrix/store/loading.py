"""Reads files of observations, of any format, into a database."""

from collections.abc import Callable, Iterable

from tvm_matrix.files import digest
from tvm_matrix.model import BuildInfo, ColumnKey, Entry, Observation, as_json
from tvm_matrix.store.lines import Line
from tvm_matrix.store.observations import Observations

_CELL_LINES = (b'{"cell":', b'{"column":')


class Loaded:
    """What the files of one folder hold. Without `with_cells` their cells are passed over."""

    def __init__(self, with_cells: bool) -> None:
        self.builds: dict[str, BuildInfo] = {}
        self.shard: str | None = None
        self.observations = Observations()
        self.expectation_digests: dict[str, str | None] = {}
        self._with_cells = with_cells

    def add(
        self, lines: Iterable[bytes], restore: Callable[[str, Observation], Observation] | None = None
    ) -> None:
        """`restore` gives a cell's observation from its case and from what was stored. Raises ValueError."""
        for text in lines:
            if not self._with_cells and text.startswith(_CELL_LINES):
                continue
            line = Line.model_validate_json(text)
            if line.format:
                self.shard = line.shard
            elif line.build:
                self.builds[line.build.id] = line.build
            elif line.case:
                expected = as_json(line.expectation) if line.expectation else None
                self.expectation_digests[line.case.id] = digest(expected) if expected else None
                self.observations.add_case(line.case, expected)
            elif line.cell:
                seen = line.observation
                if seen and restore and line.cell.case in self.expectation_digests:
                    seen = restore(line.cell.case, seen)
                self._add_cell(line.cell.case, ColumnKey(*line.cell[1:]), _entry(line, seen))
            elif line.column:
                self._add_span(line.column, line.ranges, _entry(line, line.observation))

    def _add_span(self, column: ColumnKey, ranges: Iterable[tuple[int, int]], entry: Entry) -> None:
        ids, done = sorted(self.expectation_digests), 0
        for start, stop in ranges:
            if not done <= start < stop <= len(ids):
                raise ValueError(f"a span of {' '.join(column)} names cases that it does not have")
            for case in ids[start:stop]:
                self._add_cell(case, column, entry)
            done = stop

    def _add_cell(self, case: str, column: ColumnKey, entry: Entry) -> None:
        if case not in self.expectation_digests or column.build not in self.builds:
            raise ValueError(f"the cell {case} {' '.join(column)} has no case or no build")
        if entry.cell and entry.cell.key != (case, *column):
            raise ValueError(f"the cell {case} {' '.join(column)} has the verdict of another")
        if entry.stored and not entry.final and not self.expectation_digests[case]:
            raise ValueError(f"the case {case} has no expectation")
        self.observations.add_cell(case, column, entry)


def _entry(line: Line, observation: Observation | None) -> Entry:
    return Entry(line.verdict, as_json(observation) if observation else None, line.verdict is not None)
