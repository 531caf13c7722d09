"""The matrix as a self-contained page."""

from pathlib import Path

from jinja2 import Environment

from matrix.files import write_text
from matrix.model import Report

_PAGE = """<!doctype html><meta charset="utf-8"><title>tvm-matrix</title><table>
{% for cell in cells %}<tr><td>{{ cell.key | join(" ") }}<td>{{ cell.outcome }}<td>{{ cell.message }}
{% endfor %}</table>"""


def write_site(folder: Path, report: Report) -> None:
    write_text(
        folder / "index.html",
        Environment(autoescape=True).from_string(_PAGE).render(cells=report.results.cells),
    )
