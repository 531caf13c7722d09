"""Scores each column over one set of cases."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tvm_matrix.model import HOST_TARGET, OUTCOMES, VERDICTS, BuildInfo, Lane, Outcome
from tvm_matrix.render.site.events import Event
from tvm_matrix.render.site.scopes import Scope
from tvm_matrix.render.site.table import Table
from tvm_matrix.render.site.words import UNSPECIFIED


class Segment(NamedTuple):
    """A part of a stacked bar, in percent from its top."""

    outcome: Outcome
    top: float
    height: float


class Score(NamedTuple):
    column: int
    build: BuildInfo
    counts: Counter[Outcome]
    executes: bool
    # These are among the wrong cells, and differ only where ONNX does not settle the values.
    unspecified: int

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


class Headline(NamedTuple):
    lane: Lane
    score: Score
    events: Counter[str]


class Summary(NamedTuple):
    scope: Scope
    scores: list[Score]
    charts: list[Chart]
    headline: Headline | None


def summarise(table: Table, scope: Scope, events: Sequence[list[Event]]) -> Summary:
    rows = [table.rows[row] for row in scope.rows]
    scores = [
        Score(
            place,
            build,
            Counter(cell.outcome for cell in cells if cell),
            table.executes[place],
            sum(cell.has(UNSPECIFIED) for cell in cells if cell),
        )
        for place, ((_, build), cells) in enumerate(zip(table.columns, zip(*rows, strict=True), strict=True))
    ]
    telling = [score.build.status != "ready" or score.counts.keys() - {"n/a"} for score in scores]
    charts = [
        Chart(lane, [scores[place] for place in places])
        for lane, places in table.lanes.items()
        if any(telling[place] for place in places)
    ]
    return Summary(scope, scores, charts, _headline(table, scope, charts, events))


def _headline(
    table: Table, scope: Scope, charts: list[Chart], events: Sequence[list[Event]]
) -> Headline | None:
    """Picks the newest build that is not a third party's, on the CPU if it can, on its fullest lane."""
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
