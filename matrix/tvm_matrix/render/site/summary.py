"""The score of each column over one set of cases."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tvm_matrix.model import HOST_TARGET, OUTCOMES, VERDICTS, BuildInfo, Cell, Lane, Outcome
from tvm_matrix.render.site.events import Event
from tvm_matrix.render.site.scopes import Scope
from tvm_matrix.render.site.table import Table


class Segment(NamedTuple):
    """A part of a stacked bar, in percent from its top."""

    outcome: Outcome
    top: float
    height: float


class Score(NamedTuple):
    column: int
    build: BuildInfo
    counts: Counter[Outcome]
    grade: float | None
    # The grades of the messages that onnx's checker wrote.
    onnx_grades: list[int]
    executes: bool = True

    @property
    def verdicts(self) -> int:
        return sum(self.counts[outcome] for outcome in VERDICTS)

    @property
    def has_rate(self) -> bool:
        """Without a GPU only failures and refusals reach a verdict, so a rate would mislead."""
        return self.executes and self.verdicts > 0 and not self.counts["compiled"]

    @property
    def segments(self) -> list[Segment]:
        whole, top, segments = self.verdicts + self.counts["compiled"], 100.0, []
        for outcome in sorted(OUTCOMES, key=lambda outcome: outcome not in ("pass", "compiled")):
            if self.counts[outcome] and (outcome in VERDICTS or outcome == "compiled"):
                height = 100 * self.counts[outcome] / whole
                top -= height
                segments.append(Segment(outcome, round(top, 2), round(height, 2)))
        return segments


class Chart(NamedTuple):
    lane: Lane
    scores: list[Score]
    # How many cases the mean grades are over.
    shared: int


class Headline(NamedTuple):
    lane: Lane
    score: Score
    events: Counter[str]


class Summary(NamedTuple):
    scope: Scope
    charts: list[Chart]
    headline: Headline | None


def summarise(table: Table, scope: Scope, events: Sequence[list[Event]]) -> Summary:
    charts = [_chart(table, scope, lane) for lane in table.lanes]
    charts = [chart for chart in charts if any(_worth_showing(score) for score in chart.scores)]
    return Summary(scope, charts, _headline(table, scope, charts, events))


def _worth_showing(score: Score) -> bool:
    return score.build.status != "ready" or bool(score.counts.keys() - {"n/a"})


def _chart(table: Table, scope: Scope, lane: Lane) -> Chart:
    columns = {
        place: {row: cell for row in scope.rows if (cell := table.rows[row][place])}
        for place in table.lanes[lane]
    }
    grades = {place: _grades(cells, by_onnx=False) for place, cells in columns.items()}
    graded = [set(rows) for rows in grades.values() if rows]
    shared = set.intersection(*graded) if graded else set()
    scores = [
        Score(
            place,
            table.columns[place].build,
            Counter(cell.outcome for cell in cells.values()),
            fmean(grades[place][row] for row in shared) if shared and grades[place] else None,
            list(_grades(cells, by_onnx=True).values()),
            table.executes(place),
        )
        for place, cells in columns.items()
    ]
    return Chart(lane, scores, len(shared))


def _grades(cells: dict[int, Cell], by_onnx: bool) -> dict[int, int]:
    return {
        row: cell.grade
        for row, cell in cells.items()
        if cell.grade is not None and not cell.caveat and (cell.credit == "onnx") == by_onnx
    }


def _headline(
    table: Table, scope: Scope, charts: list[Chart], events: Sequence[list[Event]]
) -> Headline | None:
    """The newest build that is not a third party's, on its fullest lane, the CPU's first."""
    age = {build.id: place for place, build in enumerate(table.builds)}
    candidates = [
        (chart.lane, score)
        for chart in charts
        for score in chart.scores
        if score.has_rate and score.build.kind != "third-party"
    ]
    if not candidates:
        return None
    lane, score = max(
        candidates, key=lambda pair: (age[pair[1].build.id], pair[0].target == HOST_TARGET, pair[1].verdicts)
    )
    kinds = (event.kind for row in scope.rows for event in events[row] if event.column == score.column)
    return Headline(lane, score, Counter(kinds))
