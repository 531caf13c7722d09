"""Self-contained pages with no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from matrix.analysis.history import Run
from matrix.analysis.notes import Notes, count, telling_cell
from matrix.errors import BadInput
from matrix.files import write_text
from matrix.render.folder import writing_to
from matrix.render.notes import text
from matrix.render.notes.markdown import notes_markdown
from matrix.store.folder import RECORD_FILE, RESULTS_FILE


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
        {helper.__name__: helper for helper in (*helpers, text.safe_link, count, telling_cell)}
    )
    return environment


def require_own_folder(folder: Path) -> None:
    if (folder / RESULTS_FILE).exists() or (folder / RECORD_FILE).exists():
        raise BadInput(
            f"--out: {folder} holds a matrix, whose index.html would be lost. Give another folder."
        )


def write_notes(folder: Path, notes: Notes) -> None:
    with writing_to(folder):
        write_text(folder / "index.html", _templates().get_template("notes/notes.html").render(notes=notes))
        write_text(folder / "notes.md", notes_markdown(notes))


def history_page(runs: Sequence[Run], kept: set[str], comparisons: Sequence[str]) -> str:
    """`runs` stand newest first. Only those in `kept` still have their pages."""
    columns = list(dict.fromkeys(column.key for run in runs for column in run.columns))
    template = _templates().get_template("notes/history.html")
    return template.render(runs=runs, kept=kept, columns=columns, comparisons=comparisons)
