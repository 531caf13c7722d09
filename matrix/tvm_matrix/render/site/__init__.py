"""The matrix as one self-contained page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.environment import TemplateStream

from tvm_matrix.judge.messages import GRADES
from tvm_matrix.model import TARGET_INFO, VERDICTS
from tvm_matrix.names.timeline import steps
from tvm_matrix.render.site import words
from tvm_matrix.render.site.articles import articles
from tvm_matrix.render.site.details import detail_chunks
from tvm_matrix.render.site.events import histories
from tvm_matrix.render.site.figures import device_failures, gaps, lead_figure
from tvm_matrix.render.site.index import page_index
from tvm_matrix.render.site.scopes import divide
from tvm_matrix.render.site.summary import summarise
from tvm_matrix.render.site.table import tabulate
from tvm_matrix.results.matrix import Matrix

# Above this, the copy of the matrix for readers without JavaScript would outweigh the page.
MAX_PLAIN_CELLS = 10_000

_HERE = Path(__file__).parent
_STYLES = ("theme", "page", "summary", "grid", "panel", "articles")
# They share one scope, and each uses only those before it.
_SCRIPTS = (
    "dom", "data", "route", "filters", "search", "grid", "charts", "matrix", "operators", "causes", "sides",
    "cell", "compare", "articles", "names", "releases", "speed", "saved", "explorer", "app",
)  # fmt: skip


def site_page(matrix: Matrix, links: Sequence[tuple[str, str]] = ()) -> TemplateStream:
    """`links` are the labels and relative addresses of other pages, for the navigation bar."""
    results = matrix.verdicts.results()
    table = tabulate(results)
    scopes = divide(table.cases)
    events = histories(table)
    summaries = [summarise(table, scope, events) for scope in scopes]
    lead = lead_figure(table, summaries)
    page = _template().stream(
        results=results,
        links=links,
        table=table,
        totals=Counter(cell.outcome for cell in results.cells),
        gaps=gaps(table),
        dates=sorted({build.measured for build in table.builds if build.measured}),
        summaries=summaries,
        lead=lead,
        device_failures=device_failures(table, lead) if lead else {},
        releases=steps(),
        disagreements=sum(1 for _ in table.disagreements()),
        events=events,
        plain=len(table.cases) * len(table.columns) <= MAX_PLAIN_CELLS,
        index=page_index(table, scopes, events) | {"leadScope": lead and lead.scope.id},
        articles=articles(matrix, table),
        chunks=detail_chunks(table, matrix),
    )
    page.enable_buffering(64)
    return page


def page_script() -> str:
    return '"use strict";\n' + _joined("scripts", _SCRIPTS, "js")


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Each template is drawn once, and folding its constants takes longer than it saves.
        optimized=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"count_of": words.count_of, "percent": words.percent, "csp_hash": _csp_hash}
    environment.globals |= {
        "words": words,
        "grades": GRADES,
        "verdicts": VERDICTS,
        "targets": TARGET_INFO,
        "style": _joined("styles", _STYLES, "css"),
        "script": page_script(),
    }
    return environment.get_template("page.html")


def _joined(folder: str, names: tuple[str, ...], suffix: str) -> str:
    return "\n".join((_HERE / folder / f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)


def _csp_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
