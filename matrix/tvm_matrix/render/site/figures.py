"""Computes the figures that no filter changes: the page's headline, its gaps and the mean grades."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tvm_matrix.model import FAILURES, HOST_TARGET, SUITES, CaseInfo, Lane
from tvm_matrix.render.site.scopes import POOLED, Scope
from tvm_matrix.render.site.summary import Headline, Summary
from tvm_matrix.render.site.table import Table
from tvm_matrix.render.site.words import BY_ONNX, CAVEAT
from tvm_matrix.store.verdicts import Verdicts

# Every program in it is a mistake, so that every build owes a message for each.
(GRADED_SUITE,) = (name for name, traits in SUITES.items() if traits.scored_by == "grades")


class Lead(NamedTuple):
    scope: Scope
    headline: Headline
    # The onnx release, where the figure is that of ONNX's own tests.
    edition: str | None
    # How many suites it is the lowest of.
    among: int


class Mean(NamedTuple):
    grade: float
    cases: int


def lead_figure(table: Table, summaries: Sequence[Summary]) -> Lead | None:
    """Picks the newest build's score on the newest edition of conformance, or else on its worst suite.

    Suites that were written for TVM pass far more often than programs in general do.
    """
    age = {build.id: place for place, build in enumerate(table.builds)}

    def standing(headline: Headline) -> tuple[int, bool]:
        return age[headline.score.build.id], headline.lane.target == HOST_TARGET

    leads = [
        Lead(scope, headline, _edition(scope, table.cases[scope.rows[0]]), 1)
        for scope, _, _, headline in summaries
        if headline and scope.id != POOLED
    ]
    # Whether one release reads another's files says little of what works on it.
    leads = [lead for lead in leads if not table.cases[lead.scope.rows[0]].saved] or leads
    if not leads:
        return None
    newest = max(standing(lead.headline) for lead in leads)
    leads = [lead for lead in leads if standing(lead.headline) == newest]
    if editions := [lead for lead in leads if lead.edition]:
        return max(editions, key=lambda lead: (len(lead.edition or ""), lead.edition))
    lowest = min(leads, key=lambda lead: lead.headline.score.counts["pass"] / lead.headline.score.verdicts)
    return lowest._replace(among=len(leads))


def _edition(scope: Scope, case: CaseInfo) -> str | None:
    suite, _, edition = scope.id.partition("/")
    return edition if edition and suite == case.suite and not edition.endswith("+const") else None


def device_failures(table: Table, lead: Lead) -> dict[Lane, int]:
    """Counts how many of the headline's passes fail on each device of that build."""
    lane, score, _ = lead.headline
    rows = [table.rows[row] for row in lead.scope.rows]
    passing = [row for row in rows if (cell := row[score.column]) and cell.outcome == "pass"]
    counts = {
        other: sum(1 for row in passing if (cell := row[place]) and cell.outcome in FAILURES)
        for place, (other, build) in enumerate(table.columns)
        if build.id == score.build.id and other.frontend == lane.frontend and table.executes[place]
    }
    return {other: count for other, count in counts.items() if count}


def not_run(table: Table, verdicts: Verdicts) -> int:
    """Counts the cells that did not run on the builds that the page opens with."""
    hidden = {build.id for build in table.builds if table.is_shadowed(build)}
    return sum(counts["not-run"] for key, counts in verdicts.counts.items() if key.build not in hidden)


def mean_grades(table: Table) -> list[Mean | None]:
    """Returns each column's mean grade over the messages that TVM itself wrote for the graded suite."""
    rows = [row for case, row in zip(table.cases, table.rows, strict=True) if case.suite == GRADED_SUITE]
    means = []
    for place in range(len(table.columns)):
        cells = [cell for row in rows if (cell := row[place]) and not cell.has(CAVEAT | BY_ONNX)]
        grades = [cell.grade for cell in cells if cell.grade is not None]
        means.append(Mean(round(fmean(grades), 2), len(grades)) if grades and table.executes[place] else None)
    return means
