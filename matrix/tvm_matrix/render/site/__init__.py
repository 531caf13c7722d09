"""Draws the matrix as one page. A large matrix keeps its data in files beside the page."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from tvm_matrix.judge.messages import GRADES
from tvm_matrix.model import TARGET_INFO, VERDICTS
from tvm_matrix.render.site import words
from tvm_matrix.render.site.articles import articles
from tvm_matrix.render.site.causes import CAUSES_FILE, causes_json
from tvm_matrix.render.site.details import detail_chunk
from tvm_matrix.render.site.events import histories
from tvm_matrix.render.site.figures import device_failures, lead_figure, not_run
from tvm_matrix.render.site.index import page_index, suite_indexes
from tvm_matrix.render.site.parts import packed, write_part
from tvm_matrix.render.site.scopes import divide
from tvm_matrix.render.site.summary import summarise
from tvm_matrix.render.site.table import tabulate
from tvm_matrix.results.matrix import Matrix

# Above this, the copy of the matrix for readers without JavaScript would outweigh the page.
MAX_PLAIN_CELLS = 10_000
# Above this, the page would take too long to arrive, so it loads its data on demand.
MAX_CELLS_IN_ONE_FILE = 50_000

_HERE = Path(__file__).parent
_STYLES = ("theme", "page", "summary", "grid", "panel", "articles")
# They share one scope, and each uses only those before it.
_SCRIPTS = (
    "dom", "parts", "data", "route", "filters", "search", "grid", "charts", "matrix", "operators", "causes",
    "sides", "cell", "compare", "articles", "names", "releases", "speed", "saved", "explorer", "app",
)  # fmt: skip


def site_page(
    matrix: Matrix, links: Sequence[tuple[str, str]], write_file: Callable[[str, str], object]
) -> Iterator[str]:
    """Returns the page in pieces. `links` are the labels and relative addresses of other pages."""
    verdicts, is_split = matrix.verdicts, len(matrix.verdicts) > MAX_CELLS_IN_ONE_FILE
    # Each part has its packed data here, or else the path of its file.
    parts: dict[str, str] = {}

    def add(name: str, text: str) -> None:
        parts[name] = write_part(write_file, name, text) if is_split else text

    table = tabulate(verdicts, lambda number, rows: add(f"chunk-{number}", detail_chunk(matrix, rows)))
    if table.grid_causes:
        write_file(CAUSES_FILE, causes_json(table))
    scopes = divide(table.cases)
    events = histories(table)
    summaries = [summarise(table, scope, events) for scope in scopes]
    lead = lead_figure(table, summaries)
    index = page_index(table, summaries) | {"leadScope": lead and lead.scope.id}
    for name, text in articles(matrix, table):
        add(f"article-{name}", text)
    suites = suite_indexes(table, scopes, events)
    if is_split:
        for number, suite in enumerate(suites):
            add(f"suite-{number}", packed(suite))
    return _template().generate(
        header=verdicts.header,
        links=links,
        table=table,
        all_recorded=all(build.recorded for build in table.builds),
        total=verdicts.total,
        gaps={"not-run": not_run(table, verdicts), "broken": verdicts.total("broken")},
        summaries=summaries,
        lead=lead,
        device_failures=device_failures(table, lead) if lead else {},
        events=events,
        plain=len(table.cases) * len(table.columns) <= MAX_PLAIN_CELLS,
        index=index | ({"files": parts} if is_split else {"suiteIndexes": list(suites)}),
        parts={} if is_split else parts,
    )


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
