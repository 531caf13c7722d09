"""This module draws the notes and the history as self-contained pages with no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tvm_matrix.comparing.causes import telling_cell
from tvm_matrix.comparing.notes import Notes
from tvm_matrix.comparing.past_runs import Run
from tvm_matrix.model import TARGET_INFO
from tvm_matrix.render.notes import text
from tvm_matrix.render.notes.summary import summarise
from tvm_matrix.render.notes.summary_markdown import link_of
from tvm_matrix.wording import count


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(text=text, count=count, link_of=link_of, telling_cell=telling_cell)
    return environment


def notes_page(notes: Notes) -> str:
    summary = summarise(notes.findings) if notes.findings else None
    template = templates().get_template("notes/notes.html")
    return template.render(notes=notes, summary=summary, modules=text.name_modules(notes))


def history_page(runs: Sequence[Run], kept: set[str], comparisons: Sequence[str]) -> str:
    """`runs` stand newest first. Only those in `kept` still have their pages."""
    columns = list(dict.fromkeys(column.key for run in runs for column in run.columns))
    template = templates().get_template("notes/history.html")
    return template.render(
        runs=runs, kept=kept, columns=columns, comparisons=comparisons, targets=TARGET_INFO
    )
