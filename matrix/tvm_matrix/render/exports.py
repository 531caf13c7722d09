"""This module writes results as JUnit XML, CSV, badges and Markdown. Captured text stays text."""

import csv
import io
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from html import escape
from itertools import islice
from typing import Any

from junitparser import Error, Failure, Skipped, TestCase, TestSuite

from tvm_matrix.comparing.gate import Gate
from tvm_matrix.comparing.past_runs import Column, columns_of
from tvm_matrix.judge.messages.text import plain
from tvm_matrix.model import FAILURES, OUTCOMES, Cell, ColumnKey, column_word
from tvm_matrix.render.notes.markdown import table
from tvm_matrix.store.verdicts import Verdicts

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_CSV_FIELDS = (
    "case", "build", "frontend", "target", "outcome", "stage", "grade", "signature", "message",
    "caveat", "flaky",
)  # fmt: skip
_JUNIT_TOTALS = ("tests", "failures", "errors", "skipped", "time")
_LETTER_WIDTH = 6.6
_CSV_ROWS_AT_ONCE = 10_000

_Result = Error | Failure | Skipped | None


def export_files(verdicts: Verdicts) -> dict[str, Iterable[str]]:
    """Returns the text of each export in pieces, by its path within a folder."""
    columns = columns_of(verdicts)
    by_build = {name: [column for column in columns if column.build == name] for name in verdicts.builds}
    judged = [column.build for column in columns if column.judged] or list(by_build)
    newest = judged[-1] if judged else ""
    return {
        "junit.xml": results_junit(verdicts),
        "cells.csv": results_csv(verdicts),
        "summary.md": [summary_markdown(columns)],
        **{f"badges/{name}.svg": [_pass_badge(name, own)] for name, own in by_build.items()},
        "badge.svg": [_pass_badge(newest, by_build.get(newest, []))],
    }


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("", plain(text))


def _junit(verdicts: Verdicts, result_of: Callable[[Cell], _Result]) -> Iterator[str]:
    """Yields a suite for each column. They wait in a file, because the totals stand before them."""
    totals = Counter[str]()
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as suites:
        for column in verdicts.counts:
            suite = _junit_suite(column, verdicts.column(column), result_of)
            totals.update({name: getattr(suite, name) for name in _JUNIT_TOTALS})
            suites.write(suite.tostring().decode())
        attributes = "".join(f' {name}="{round(totals[name], 3)}"' for name in _JUNIT_TOTALS)
        yield f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="tvm-matrix"{attributes}>'
        suites.seek(0)
        yield from iter(partial(suites.read, 2**20), "")
    yield "</testsuites>"


def _junit_suite(column: ColumnKey, cells: Iterable[Cell], result_of: Callable[[Cell], _Result]) -> Any:
    name = f"{column.build} {column.frontend} {column_word(column.target)}"
    suite: Any = TestSuite(name)  # Half of its methods have no types.
    for cell in cells:
        test = TestCase(_xml_text(cell.case), classname=name, time=round(sum(cell.seconds.values()), 3))
        if (result := result_of(cell)) is not None:
            test.result = [result]
        suite.append(test)
    suite.update_statistics()
    return suite


def _result(cell: Cell, failing: bool, remark: str | None = None) -> _Result:
    if cell.outcome == "pass":
        return None
    kind = Failure if failing else Error if cell.outcome == "broken" else Skipped
    ending = f"{cell.outcome} at {cell.stage}" if cell.stage and cell.outcome in FAILURES else cell.outcome
    result = kind(_xml_text(f"{ending}: {cell.message}".removesuffix(": ")), cell.outcome)
    result.text = _xml_text("\n".join(filter(None, (cell.message, cell.caveat, remark))))
    return result


def results_junit(verdicts: Verdicts) -> Iterator[str]:
    """A failure that a fault of the build explains is skipped: it is not TVM's."""
    return _junit(verdicts, lambda cell: _result(cell, cell.outcome in FAILURES and not cell.caveat))


def gate_junit(gate: Gate) -> Iterator[str]:
    """Only a regression is a failure. Known, waived and flaky failures are skipped."""
    failing = {change.cells[1].key for change in gate.regressions}
    remarks = {
        change.new.key: " ".join(filter(None, (f"Against the baseline: {change.kind}.", change.detail)))
        for change in (*gate.changes, *gate.regressions)
        if change.new
    }
    slow = {one.pair.cells[1].key: one.phrase for one in (gate.slowdown.exceeded if gate.slowdown else ())}

    def result(cell: Cell) -> _Result:
        if cell.key in slow:
            return Failure(_xml_text(f"It {slow[cell.key]}."), "slower")
        return _result(cell, cell.key in failing, remarks.get(cell.key))

    return _junit(gate.run, result)


def results_csv(verdicts: Verdicts) -> Iterator[str]:
    yield _csv_rows([[*_CSV_FIELDS, "report"]])
    cells, cases = verdicts.cells(), verdicts.cases
    while some := list(islice(cells, _CSV_ROWS_AT_ONCE)):
        yield _csv_rows(
            [*(getattr(cell, name) for name in _CSV_FIELDS), cases[cell.case].report] for cell in some
        )


def _csv_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_text, row) for row in rows)
    return text.getvalue()


@lru_cache(maxsize=4096, typed=True)
def _csv_text(value: object) -> str:
    text = "" if value is None else plain(str(value).lower() if isinstance(value, bool) else str(value))
    # A spreadsheet would run these as formulas.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def summary_markdown(columns: Sequence[Column]) -> str:
    shown = [
        outcome
        for outcome in OUTCOMES
        if outcome in ("not-run", "broken") or any(outcome in column.outcomes for column in columns)
    ]
    rows = (
        [" ".join(column.key), *(column.outcomes.get(outcome, 0) for outcome in shown)] for column in columns
    )
    has_third_party = any(column.third_party for column in columns)
    legend = "\n\\* A third-party build, not upstream's release.\n" if has_third_party else ""
    return f"## The matrix\n\n{table(['Column', *shown], rows)}{legend}\n"


def _pass_badge(build: str, columns: Sequence[Column]) -> str:
    label = f"TVM {build} (third-party)" if any(one.third_party for one in columns) else f"TVM {build}"
    passes = sum(column.passes for column in columns if column.judged)
    judged = sum(column.judged for column in columns)
    if any(column.outcomes.get("broken") for column in columns):
        return badge(label, "broken", "#b3261e")
    if not judged:
        return badge(label, "no verdicts", "#666")
    return badge(label, f"{passes}/{judged} pass", "#0b6bb5")


def badge(label: str, value: str, colour: str) -> str:
    label, value = _xml_text(label), _xml_text(value)
    left, right = (round(len(text) * _LETTER_WIDTH) + 12 for text in (label, value))
    title = escape(f"{label}: {value}")
    texts = "".join(
        f'<text x="{start + 6}" y="14" textLength="{width - 12}">{escape(text)}</text>'
        for text, start, width in ((label, 0, left), (value, left, right))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f'aria-label="{title}"><title>{title}</title>'
        f'<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>'
        f'<path d="M3 0H{left}V20H3A3 3 0 0 1 0 17V3A3 3 0 0 1 3 0" fill="#444"/>'
        f'<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{texts}</g></svg>\n'
    )
