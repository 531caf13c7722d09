"""This module draws the table of versions, for a terminal and as a comment for an issue."""

import html
import re
from collections.abc import Sequence
from itertools import compress

from rich.table import Table

from tvm_matrix.model import FAILURES, Cell, Results
from tvm_matrix.render.terminal import console
from tvm_matrix.render.triage.printed import Printed
from tvm_matrix.render.triage.sentences import named_build
from tvm_matrix.render.triage.verdict import in_reading_order

# GitHub takes 65,536 characters in a comment.
_MAX_QUOTED = 20_000
_HEADINGS = ("build", "frontend", "outcome", "stage", "grade", "message")


def print_versions(results: Results) -> None:
    table, headings = Table(box=None, pad_edge=False), _headings(results)
    for heading in headings:
        wraps = heading in ("case", "message")
        table.add_column(heading, no_wrap=not wraps, overflow="fold", min_width=12 if wraps else None)
    out = console()
    out.soft_wrap = False
    for row in _rows(results):
        table.add_row(*row)
    out.print(table)


def comment(
    results: Results,
    sentence: str,
    remarks: Sequence[str],
    listings: Sequence[tuple[str, str]],
    printed: Sequence[Printed] = (),
    graded: bool = True,
) -> str:
    """Returns Markdown for an issue. Each of `listings` holds a title and a script."""
    rows = [
        [*map(_plain, row[:-1]), _code(row[-1]).replace("|", "\\|") if row[-1] else ""]
        for row in _rows(results)
    ]
    headings = _headings(results)
    shown = [graded or heading != "grade" for heading in headings]
    lines = (compress(row, shown) for row in (headings, ["---"] * len(headings), *rows))
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    parts = [f"**{_plain(line)}**" for line in sentence.splitlines()]
    parts += [table, "\n".join(f"- {_plain(remark)}" for remark in remarks)]
    for title, text, is_difference in printed:
        parts.append(f"{_plain(title)}:\n\n{fenced(text, 'diff' if is_difference else 'text')}")
    for title, text in listings:
        if len(text) > _MAX_QUOTED:
            parts.append(f"{_plain(title)} is too long to quote; attach it.")
        else:
            block = fenced(text.strip(), "python")
            parts.append(f"<details><summary>{html.escape(title)}</summary>\n\n{block}\n\n</details>")
    origins = (f"{build.id} is {build.origin}" for build in results.builds if build.version)
    parts.append(f"<sub>Measured with tvm-matrix. {_plain('; '.join(origins))}.</sub>")
    return "\n\n".join(filter(None, parts)) + "\n"


def fenced(text: str, language: str = "text") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _headings(results: Results) -> tuple[str, ...]:
    return ("case", *_HEADINGS) if len(results.cases) > 1 else _HEADINGS


def _rows(results: Results) -> list[tuple[str, ...]]:
    builds = {build.id: build for build in results.builds}
    rows: list[tuple[str, ...]] = []
    for case in in_reading_order(results):
        cells = [cell for cell in results.cells if cell.case == case.id]
        # A frontend that a release lacks would only add a row of n/a, unless the build has no other row.
        had = [cell for cell in cells if cell.frontend in (builds[cell.build].frontends or [cell.frontend])]
        cells = [cell for cell in cells if cell in had or all(cell.build != other.build for other in had)]
        for index, cell in enumerate(sorted(cells, key=lambda cell: (cell.target, cell.frontend != "relay"))):
            row = (
                "" if index else _one_line(case.title),
                named_build(builds[cell.build]).replace("a third-party build", "third-party"),
                str(cell.lane),
                "ran" if cell.has_reason("unchecked") else cell.outcome,
                (cell.stage or "") if cell.outcome in FAILURES or cell.grade is not None else "",
                "" if cell.grade is None or cell.outcome == "wrong" else str(cell.grade),
                _message(cell),
            )
            rows.append(row if len(results.cases) > 1 else row[1:])
    return rows


def _message(cell: Cell) -> str:
    return _one_line(f"A known fault of this build: {cell.caveat}" if cell.caveat else cell.message)


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def _plain(text: str) -> str:
    # GitHub would also turn @name and #12 into a mention and a link.
    escaped = re.sub(r"([\\`*\[\]<>|~&$]|(?<!\w)_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    return re.sub(r"([@#])(?=\w)", r"\1<!-- -->", escaped)


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
