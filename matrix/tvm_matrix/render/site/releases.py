"""Gathers what each release's page says. scripts/releases.js draws it."""

from typing import Any

from packaging.version import Version

from tvm_matrix.catalog.builds import catalog
from tvm_matrix.comparing.comparison import compare
from tvm_matrix.comparing.findings import findings_of
from tvm_matrix.comparing.past_runs import release_pairs
from tvm_matrix.comparing.sides import Side, sides_of
from tvm_matrix.model import BuildInfo
from tvm_matrix.names.timeline import steps
from tvm_matrix.render.notes.phrases import Part
from tvm_matrix.render.notes.summary import summarise
from tvm_matrix.render.site.commands import binary_of
from tvm_matrix.results.matrix import Matrix


def release_pages(matrix: Matrix) -> list[dict[str, Any]]:
    """Returns a page for each of upstream's releases, oldest first, whether or not it was measured."""
    earlier: dict[str, str | None] = {step.before: None for step in steps().values()}
    earlier |= {release: step.before for release, step in steps().items()}
    # Across a gap in the run, a summary would lay the changes of several releases on one.
    measured = {
        new: old for old, new in release_pairs(matrix.verdicts.header.builds) if earlier.get(new, old) == old
    }
    earlier |= measured
    sides = sides_of(matrix)
    return [
        {
            "id": release,
            "before": earlier[release],
            "date": known.date if (known := catalog().get(release)) else None,
            "binary": binary_of(BuildInfo(id=release, kind="official", recorded=True)),
            "summary": _summary(sides[measured[release]], sides[release]) if release in measured else None,
        }
        for release in sorted(earlier, key=Version)
    ]


def _summary(old: Side, new: Side) -> dict[str, Any]:
    summary = summarise(findings_of(compare(old, new)))
    chapters = [
        one._asdict() | {"lines": [[_part(part) for part in line if part.text] for line in one.lines]}
        for one in summary.chapters
    ]
    return {"headline": summary.headline, "chapters": chapters, "scope": " ".join(summary.scope)}


def _part(part: Part) -> dict[str, Any]:
    """Returns a piece of a summary's line. Its `state` holds the keys of the permalink that it leads to."""
    state = None
    if part.causes:
        cases = sorted({change.case.id for cause in part.causes for change in cause.changes})
        graded = part.causes[0].example.kind.startswith("message")
        state = {"view": "messages" if graded else "matrix", "cases": ",".join(cases)}
    elif part.name:
        state = {"view": "names", "q": part.name.name}
    elif part.timed:
        state = {"view": "speed"}
    return {"text": part.text, "code": part.code, "state": state, "address": part.address}
