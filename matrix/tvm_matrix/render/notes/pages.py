"""Self-contained pages with no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tvm_matrix.comparing.causes import telling_cell
from tvm_matrix.comparing.notes import Notes
from tvm_matrix.comparing.past_runs import Run
from tvm_matrix.model import TARGET_INFO
from tvm_matrix.render.notes import text
from tvm_matrix.render.notes.names import labelled_names, name_modules
from tvm_matrix.render.notes.speed import speed_lists
from tvm_matrix.render.notes.summary import summarise
from tvm_matrix.render.notes.summary_markdown import link_of
from tvm_matrix.wording import count


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (text.criteria_change, text.doubt, text.link_label, text.one_line, text.provenance, text.quotes)
    environment.globals.update(
        {helper.__name__: helper for helper in (*helpers, text.safe_link, count, telling_cell, speed_lists)}
    )
    return environment


def notes_page(notes: Notes) -> str:
    return (
        _templates()
        .get_template("notes/notes.html")
        .render(
            notes=notes,
            summary=summarise(notes.findings) if notes.findings else None,
            link_of=link_of,
            modules=name_modules(notes),
            labelled_names=labelled_names,
        )
    )


def history_page(runs: Sequence[Run], kept: set[str], comparisons: Sequence[str]) -> str:
    """`runs` stand newest first. Only those in `kept` still have their pages."""
    columns = list(dict.fromkeys(column.key for run in runs for column in run.columns))
    template = _templates().get_template("notes/history.html")
    return template.render(
        runs=runs, kept=kept, columns=columns, comparisons=comparisons, targets=TARGET_INFO
    )
